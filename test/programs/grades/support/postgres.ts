// A real PostgreSQL for one suite: Debian's, in a folder of its own and on a free port.
import { chownSync, mkdtempSync, readdirSync, writeFileSync } from "node:fs";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { vi } from "vitest";
import { FreePorts, Reaper } from "@tidemark/cluster/node";
import { run } from "./grade.ts";

export const PASSWORD = "s3cret-of-the-shop";
const VERSIONS = "/usr/lib/postgresql";

export interface Postgres {
  /** Makes a database, runs `sql` in it, and resolves with its address. That address turns TLS off. */
  database(sql?: string): Promise<string>;
  close(): Promise<void>;
}

/** A shell command that runs a query, and prints a line for each row. */
export const psql = (address: string, query: string): string => `psql '${address}' -Atc '${query}'`;

/** PostgreSQL refuses to run as root. */
async function owner(): Promise<{ uid: number; gid: number }> {
  if (process.getuid!() !== 0) return { uid: process.getuid!(), gid: process.getgid!() };
  const [uid, gid] = await Promise.all(["-u", "-g"].map((flag) => run("id", [flag, "postgres"])));
  return { uid: Number(uid.stdout), gid: Number(gid.stdout) };
}

export async function startPostgres(): Promise<Postgres> {
  const bin = join(VERSIONS, readdirSync(VERSIONS).sort().at(-1)!, "bin");
  const [folder, user, ports] = [mkdtempSync(join(tmpdir(), "tidemark-postgres-")), await owner(), new FreePorts()];
  const port = await ports.take();
  const [reaper, as] = [new Reaper(folder), { ...user, cwd: folder }];
  chownSync(folder, user.uid, user.gid);
  writeFileSync(join(folder, "password"), PASSWORD);
  await run(`${bin}/initdb`, ["-D", "data", "-U", "app", "-A", "scram-sha-256", "--pwfile", "password", "-N"], as);
  const certificate = ["-subj", "/CN=localhost", "-keyout", "data/server.key", "-out", "data/server.crt"];
  await run("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", ...certificate], as);
  const settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", "max_connections=400", "ssl=on"];
  const options = [`port=${port}`, "fsync=off", ...settings].flatMap((setting) => ["-c", setting]);
  const server = spawn(`${bin}/postgres`, ["-D", "data", ...options], { ...as, stdio: "ignore" });
  const forget = reaper.watch(server.pid!);

  const addressOf = (name: string): string => `postgres://app:${PASSWORD}@127.0.0.1:${port}/${name}?sslmode=disable`;
  const query = (name: string, sql: string) => run("psql", [addressOf(name), "-c", sql]);
  await vi.waitFor(() => query("postgres", "select 1"), { timeout: 60_000, interval: 200 });
  let databases = 0;
  return {
    async database(sql = "select 1") {
      const name = `shop${++databases}`;
      await query("postgres", `create database ${name} template template0`);
      await query(name, sql);
      return addressOf(name);
    },
    async close() {
      server.kill("SIGINT");
      await once(server, "exit");
      forget();
      ports.release();
      await reaper.close();
    },
  };
}

import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, expect, vi } from "vitest";

export const scratch = mkdtempSync(join(tmpdir(), "tidemark-etcd-"));
export const TIDEMARK = [process.execPath, resolve("dist/cli.js")];
export const PATIENTLY = { timeout: 60_000, interval: 100 };
const servers: Server[] = [];

afterAll(async () => {
  await Promise.all(servers.map((server) => server.end()));
  rmSync(scratch, { recursive: true, force: true });
});

/** A process that can be killed and started again. Its output adds up over all its runs. */
export class Server {
  stdout = "";
  stderr = "";
  exited!: Promise<number | null>;
  private child!: ChildProcess;

  constructor(
    private readonly command: (string | number)[],
    private readonly env: Record<string, string> = {},
  ) {
    servers.push(this);
    this.start();
  }

  start(): void {
    const [program, ...args] = this.command.map(String);
    this.child = spawn(program!, args, { cwd: scratch, env: { ...process.env, ...this.env } });
    this.child.stdout!.setEncoding("utf8").on("data", (text) => (this.stdout += text));
    this.child.stderr!.setEncoding("utf8").on("data", (text) => (this.stderr += text));
    this.exited = once(this.child, "close").then(([code]) => code);
  }

  signal(signal: NodeJS.Signals): void {
    this.child.kill(signal);
  }

  end(signal: NodeJS.Signals = "SIGKILL"): Promise<number | null> {
    this.signal(signal);
    return this.exited;
  }

  /** The events that the process has printed, leaving out the first `from`. */
  events(from = 0) {
    return this.stdout
      .split("\n")
      .slice(from, -1)
      .map((line) => JSON.parse(line));
  }

  async awaitEvent(kind: string, from = 0) {
    const find = () => this.events(from).find((event) => event.kind === kind);
    await vi.waitFor(() => expect(find(), `No ${kind}. ${this.stderr}`).toBeDefined(), PATIENTLY);
    return find();
  }
}

/** Starts the member at `host` of an etcd cluster on `hosts`, with etcd's default limits. */
export function etcdMember(host: string, hosts: string[], enter: string[] = [], port = 2379): Server {
  const peer = (at: string) => `http://${at}:${port + 1}`;
  const client = `http://${host}:${port}`;
  const flags = {
    name: host,
    "data-dir": `etcd-${host}-${port}`,
    "listen-client-urls": client,
    "advertise-client-urls": client,
    "listen-peer-urls": peer(host),
    "initial-advertise-peer-urls": peer(host),
    "initial-cluster": hosts.map((at) => `${at}=${peer(at)}`).join(),
  };
  return new Server([...enter, "etcd", ...Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`)]);
}

export function awaitEtcd(url: string) {
  return vi.waitFor(async () => expect((await fetch(`${url}/health`)).status).toBe(200), PATIENTLY);
}

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Admin, Producer } from "@tidemark/client";
import { nodeEnvironment } from "@tidemark/runtime/node";
import { expect, onTestFinished, test } from "vitest";
import { inProcess, scratchFolder } from "../support/command.ts";

const PARTITIONS = 1100;

test("a broker writes to and flushes more partitions than it may open files", async () => {
  const dir = scratchFolder();
  const command = [process.execPath, "dist/cli.js", "up", "--json", "--brokers", "1", "--port", "0", "--dir", dir];
  const up = spawn("sh", ["-c", 'ulimit -n 1024 && exec "$@"', "sh", ...command]);
  const ended = once(up, "close");
  onTestFinished(async () => {
    up.kill("SIGTERM");
    await ended;
  });
  const { bootstrapServers } = JSON.parse((await once(createInterface(up.stdout), "line"))[0]);

  const env = nodeEnvironment();
  const [admin, producer] = [new Admin(env, { bootstrapServers }), new Producer(env, { bootstrapServers })];
  await admin.createTopic("wide", { partitions: PARTITIONS });
  await Promise.all(
    Array.from({ length: PARTITIONS }, (_, partition) => producer.send({ topic: "wide", partition, value: "a" })),
  );
  await Promise.all([admin.close(), producer.close()]);

  expect(await inProcess("stop", 1, "--dir", dir)).toMatchObject({ code: 0 });
  expect(readdirSync(join(dir, "broker-1"))).toContain("clean-shutdown");
});

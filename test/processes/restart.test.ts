// Stopping a whole cluster in good order, and starting it again.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { startCluster } from "@tidemark/cli";
import { PATIENTLY, scratchFolder, up } from "../support/command.ts";

test("every leader comes back with all its records, though others are stale and may be elected", async () => {
  const config = {
    "unclean.leader.election.enable": true,
    "replica.lag.time.max.ms": 600_000,
    "broker.session.timeout.ms": 60_000,
  };
  const options = { dir: scratchFolder(), config };
  const topics = { one: [1, 2], two: [2, 1], alone: [3, 1] };
  {
    await using cluster = await startCluster(options);
    for (const [name, replicas] of Object.entries(topics)) await cluster.createTopic(name, { replicas });
    // Broker 3 stops, and so leaves the ISR of its own topic. The cut keeps brokers 1 and 2 from copying each other's
    // records, although the long timers keep both in the ISR.
    await cluster.stop(3);
    await cluster.cut(1, 2);
    const producer = cluster.producer({ acks: "1" });
    for (const topic of Object.keys(topics)) await producer.send({ topic, value: "kept" });
    await cluster.pause(1);
  }
  await using cluster = await startCluster(options);
  for (const [name, leader] of Object.entries({ one: 1, two: 2, alone: 1 })) {
    expect((await cluster.admin().describeTopics([name]))[0].partitions[0].leader, name).toBe(leader);
    await cluster.topic(name).until({ isr: topics[name], leo: 1, hw: 1 });
  }
});

test("Ctrl-C waits for a slow flush, and names a broker that did not finish it", async () => {
  const folder = scratchFolder();
  const stuck = join(folder, "stuck.cjs");
  const onClose =
    'if (message?.type === "close") for (;;) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)';
  writeFileSync(stuck, `if (process.argv[2] === "1") process.on("message", (message) => { ${onClose}; });`);
  vi.stubEnv("NODE_OPTIONS", `--require "${stuck}"`);
  const { child, status, output, ended } = await up(join(folder, "cluster"), "--port", 0, "--brokers", 2).finally(() =>
    vi.unstubAllEnvs(),
  );
  child.kill("SIGINT");
  await expect.poll(() => output.stderr, PATIENTLY).toContain("Waiting for broker 1 to flush");
  process.kill(status.brokers[0].pid, "SIGKILL");
  expect((await ended).stderr.match(/The stop of .* was unclean/g)).toEqual(["The stop of broker 1 was unclean"]);
});

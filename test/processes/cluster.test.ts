// The library, on real processes.
import { once } from "node:events";
import { createServer } from "node:net";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { BadInputError, ConfigError, NotEnoughReplicasError, startCluster } from "@tidemark/cli";
import { FreePorts, processClusters } from "@tidemark/cluster/node";
import { runDrill } from "@tidemark/drills";
import { PATIENTLY } from "../support/command.ts";

const QUICK = { "broker.session.timeout.ms": 2000, "broker.heartbeat.interval.ms": 200 };

async function read(cluster, topic: string, count: number) {
  await using consumer = cluster.consumer({ topics: [topic], "auto.offset.reset": "earliest" });
  const values: string[] = [];
  for await (const { value } of consumer) if (values.push(String(value)) === count) break;
  return values;
}

test("acks=all is refused once the ISR is below min.insync.replicas", async () => {
  await using cluster = await startCluster({ brokers: 3, config: QUICK });
  const orders = await cluster.createTopic("orders", { replicas: [1, 2, 3], config: { "min.insync.replicas": 2 } });
  await cluster.kill(2);
  await cluster.kill(3);
  await orders.until({ isr: [1] });
  const producer = cluster.producer({ acks: "all", retries: 0 });
  await expect(producer.send({ topic: "orders", value: "a" })).rejects.toThrow(NotEnoughReplicasError);
  await expect(orders.until({ leader: 2, timeoutMs: 0 })).rejects.toThrow("its leader is 1, its ISR [1]");
});

test("a kill keeps what was not flushed, a power cut loses it, and a wiped disk loses all", async () => {
  await using cluster = await startCluster({ brokers: 1, config: QUICK });
  const cached = await cluster.createTopic("cached");
  const flushed = await cluster.createTopic("flushed", { config: { "flush.messages": 1 } });
  const producer = cluster.producer();
  await Promise.all(["cached", "flushed"].map((topic) => producer.send({ topic, value: "a" })));
  const { address } = cluster.status().brokers[0];

  await cluster.kill(1);
  await cluster.start(1);
  expect(cluster.status().brokers[0].address).toBe(address);
  expect(await read(cluster, "cached", 1)).toEqual(["a"]);

  await cluster.powerOff(1);
  await cluster.start(1);
  await cached.until({ leader: 1, leo: 0 });
  await flushed.until({ leader: 1, leo: 1 });

  await cluster.wipeDisk(1);
  await cluster.start(1);
  await flushed.until({ leader: 1, leo: 0 });
});

test("on Linux, clusters get different ports although no node listens on them", async ({ skip }) => {
  skip(process.platform !== "linux");
  // If each chose at random, about eight pairs of these clusters would get the same port.
  const clusters = Array.from({ length: 200 }, () => new FreePorts());
  const ports = new Set();
  for (const cluster of clusters) ports.add(await cluster.take());
  for (const cluster of clusters) cluster.release();
  expect(ports.size).toBe(clusters.length);
});

test("a drill does not pass if a broker could not start, although its counts are as expected", async () => {
  const squatter = createServer((socket) => socket.destroy());
  const drill = { brokers: 2, steps: [{ produce: 1 }, { stop: 2 }, { start: 2 }], expect: { acked: 1, lost: 0 } };
  const report = await runDrill(
    processClusters,
    { name: "test", ...drill },
    {
      async afterStep({ cluster, index }) {
        const port = Number(cluster.bootstrapServers.split(":").at(-1));
        if (index === 1) await once(squatter.listen(port, "127.0.0.1"), "listening");
        if (index === 2) await once(squatter.close(), "close");
      },
    },
  );
  expect(report).toMatchObject({
    passed: false,
    expectations: [{ met: true }, { met: true }],
    problems: [expect.stringMatching(/cannot be trusted: broker 2 has exited .*is already in use/)],
  });
});

test.for(["SIGKILL", "SIGTERM"])("a drill fails if someone else sends a broker %s", async (signal) => {
  const steps = [{ produce: 1 }, { until: { down: 2 } }];
  const report = await runDrill(
    processClusters,
    { name: "test", brokers: 2, steps, expect: { lost: 0 } },
    {
      afterStep({ cluster, index }) {
        if (index === 0) process.kill(cluster.status().brokers[1].pid, signal);
      },
    },
  );
  expect(report).toMatchObject({
    passed: false,
    problems: [expect.stringMatching(/broker 2 has exited .* the drill did not ask for/)],
  });
});

test("a broker that halts on a disk that the drill filled does not fail the drill", async () => {
  const steps = [{ "fill-disk": 2 }, { produce: 1 }, { until: { down: 2 } }, { "wipe-disk": 2 }, { start: 2 }];
  const report = await runDrill(processClusters, { name: "test", brokers: 2, steps });
  expect(report).toMatchObject({ passed: true, problems: [] });
  expect(report.timeline.filter(({ kind }) => kind === "process-exited")).toHaveLength(2);
});

describe("a cluster of two brokers", () => {
  let cluster;
  beforeAll(async () => void (cluster = await startCluster({ brokers: 2, config: QUICK })));
  afterAll(() => cluster.close());

  test("on Linux, the nodes' ports are below those that the system gives to other programs", ({ skip }) => {
    skip(process.platform !== "linux");
    const { controller, brokers } = cluster.status();
    const urls = [controller.url, ...brokers.flatMap(({ address, metrics }) => [`tcp://${address}`, metrics])];
    const USUAL_START_OF_EPHEMERAL_PORTS = 32_768;
    for (const url of urls) expect(Number(new URL(url).port)).toBeLessThan(USUAL_START_OF_EPHEMERAL_PORTS);
  });

  test("a link fault set on a dead broker holds after its restart, until it is healed", async () => {
    const story: string[] = [];
    cluster.onEvent(({ text }) => story.push(text));
    const orders = await cluster.createTopic("orders", { replicas: [1, 2] });
    await cluster.stop(2);
    await cluster.cut(1, 2);
    await cluster.start(2);
    await cluster.producer().send({ topic: "orders", value: "a" });
    await orders.until({ isr: [1], hw: 1 });
    await cluster.heal();
    await orders.until({ isr: [1, 2] });
    await expect
      .poll(() => story.filter((line) => /healed|ISR gains/.test(line)), PATIENTLY)
      .toEqual(["every link and disk is healed", "orders-0: the ISR gains broker 2; ISR [1, 2]"]);
  });
});

test("a mistake in the options is refused before anything starts", async () => {
  await expect(startCluster({ brokers: 0 })).rejects.toThrow(BadInputError);
  await expect(startCluster({ broker: 1 })).rejects.toThrow('Did you mean "brokers"?');
  await expect(startCluster({ config: { "min.insync.replica": 2 } })).rejects.toThrow(ConfigError);
});

import { Producer } from "@tidemark/client";
import { sleep } from "@tidemark/runtime";
import { expect, test } from "vitest";
import { simulate } from "./simulate.ts";

const failover = (seed) =>
  simulate(seed, async (world) => {
    const cluster = await world.startCluster({ brokers: 3, settings: { "default.replication.factor": "3" } });
    await cluster.broker(1).forward("create-topic", { name: "orders" }, 1000);
    const producer = new Producer(world.env, { bootstrapServers: cluster.bootstrapServers });
    await producer.send({ topic: "orders", value: "a" });
    await cluster.kill(1);
    await producer.send({ topic: "orders", value: "b" });
    await cluster.start(1);
    await sleep(world.env.clock, 1000);
    const { disk, dir } = cluster.dataFolder(1);
    return { events: cluster.events, log: disk.readFile(`${dir}/orders-0/${"0".repeat(20)}.log`) };
  });

test("a failover run twice from one seed gives the same events and the same bytes", async () => {
  const first = await failover(7);
  expect(first.events).toContainEqual(expect.objectContaining({ kind: "leader-elected", leader: 2 }));
  expect(first.log.length).toBeGreaterThan(0);
  expect(await failover(7)).toEqual(first);
  expect((await failover(8)).events).not.toEqual(first.events);
});

test("a story that waits for nothing fails, and does not hang", async () => {
  await expect(simulate(1, () => new Promise(() => {}))).rejects.toThrow("can never happen");
});

test("a bug in a simulated process fails the run", async () => {
  const run = simulate(1, async (world) => {
    const cluster = await world.startCluster({ brokers: 1, settings: {} });
    cluster.broker(1).env.clock.setTimer(1, () => null.boom);
    await sleep(world.env.clock, 10);
  });
  await expect(run).rejects.toThrow(TypeError);
});

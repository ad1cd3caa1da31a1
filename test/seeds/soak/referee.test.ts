import { Admin, Producer } from "@tidemark/client";
import { runAction } from "@tidemark/cluster";
import { expect, test } from "vitest";
import { simulate } from "@tidemark/simulator";
import { Referee } from "./referee.ts";

test("what a broker commits just before it dies, between two looks, joins the history", () =>
  simulate(1, async (world) => {
    const cluster = await world.startCluster({ brokers: 1, settings: {} });
    const { bootstrapServers } = cluster;
    await new Admin(world.env, { bootstrapServers }).createTopic("t", { partitions: 1, replicationFactor: 1 });
    const producer = new Producer(world.env, { bootstrapServers });
    const referee = new Referee(cluster, () => false);
    const committed = () => referee.histories("t")[0].records.map(({ value }) => String(value));

    await producer.send({ topic: "t", value: "a" });
    expect(committed()).toEqual(["a"]);
    await producer.send({ topic: "t", value: "b" });
    await runAction(cluster, "kill", [1]);
    expect(committed()).toEqual(["a", "b"]);
  }));

// Calling off a reassignment, which drills have no step for, on tidemark and on Apache Kafka.
import { afterAll, expect, test } from "vitest";
import { Admin } from "@tidemark/client";
import { runAction, type ClusterFactory } from "@tidemark/cluster";
import { processClusters } from "@tidemark/cluster/node";
import { PATIENTLY } from "../support/command.ts";
import { KRAFT, ZOOKEEPER } from "./support/flavours.ts";
import { SharedKafka } from "./support/shared-kafka.ts";

const sharedKafka = new SharedKafka();
afterAll(() => sharedKafka.close());

async function play(startCluster: ClusterFactory, elr: boolean, { elects = true } = {}) {
  const settings = { "eligible.leader.replicas.enable": String(elr), "broker.session.timeout.ms": "6000" };
  const cluster = await startCluster({ brokers: 3, settings });
  const admin = new Admin(cluster.env, { bootstrapServers: cluster.bootstrapServers });
  const state = async (topic) => (await cluster.metadata())?.partition(topic, 0);
  const until = (topic, wanted) => expect.poll(() => state(topic), PATIENTLY).toMatchObject(wanted);
  const move = (topic, replicas) => admin.reassign([{ topic, partition: 0, replicas }]);
  const cancel = (topic) =>
    move(topic, null).then(
      () => "allowed",
      ({ code }) => code,
    );
  try {
    for (const topic of ["twice", "clean", "unclean"]) {
      const config = { "unclean.leader.election.enable": topic === "unclean" };
      await admin.createTopic(topic, { assignment: [[1]], config });
    }
    // Broker 3 can never catch up. It stays alive, since Kafka 3.5 moves nothing to a dead broker.
    for (const id of [1, 2]) await runAction(cluster, "cut", [id, 3]);
    await move("twice", [1, 3]);
    await move("twice", [1, 3]);
    await until("twice", { replicas: [1, 3] });
    await move("twice", null);
    await until("twice", { replicas: [1] });

    for (const topic of ["clean", "unclean"]) await move(topic, [1, 2, 3]);
    for (const topic of ["clean", "unclean"]) await until(topic, { isr: expect.arrayContaining([2]) });
    await cluster.stop(1);
    for (const topic of ["clean", "unclean"]) await until(topic, { isr: [2] });
    const answers = { clean: await cancel("clean"), unclean: await cancel("unclean") };
    await cluster.start(1);
    await until("unclean", elects ? { replicas: [1], leader: 1 } : { replicas: [1] });
    await runAction(cluster, "heal", []);
    return answers;
  } finally {
    await admin.close();
    await cluster.close();
  }
}

const CAREFUL = { clean: "INVALID_REPLICA_ASSIGNMENT", unclean: "allowed" };

test("current: a cancel restores the first replicas, and needs unclean election if none is in sync", async () => {
  const [ours, theirs] = await Promise.all([play(processClusters, true), play(sharedKafka.clusters(KRAFT), true)]);
  expect(ours).toEqual(CAREFUL);
  expect(theirs).toEqual(CAREFUL);
});

test("classic: tidemark keeps that rule, while Kafka 3.5 allows the cancel and leaves no leader", async () => {
  const kafka = play(sharedKafka.clusters(ZOOKEEPER), false, { elects: false });
  const [ours, theirs] = await Promise.all([play(processClusters, false), kafka]);
  expect(ours).toEqual(CAREFUL);
  expect(theirs).toEqual({ clean: "allowed", unclean: "allowed" });
});

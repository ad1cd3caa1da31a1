// Placement by rack, and what `check` makes of it, on tidemark and on Apache Kafka. Kafka begins its placement at a
// random broker, so racks are compared and not brokers.
import { afterAll, expect, test } from "vitest";
import { checkCluster, readCluster } from "@tidemark/check";
import { Admin } from "@tidemark/client";
import { rackOf, type ClusterFactory } from "@tidemark/cluster";
import { processClusters } from "@tidemark/cluster/node";
import { PATIENTLY } from "../support/command.ts";
import { KRAFT } from "./support/flavours.ts";
import { SharedKafka } from "./support/shared-kafka.ts";

const racks = { east: [1, 2], west: [3] };
const sharedKafka = new SharedKafka();
afterAll(() => sharedKafka.close());

async function play(startCluster: ClusterFactory) {
  const cluster = await startCluster({ brokers: 3, racks, settings: { "broker.session.timeout.ms": "9000" } });
  const admin = new Admin(cluster.env, { bootstrapServers: cluster.bootstrapServers });
  const place = async (name: string) => {
    // Kafka shuffles the racks after as many partitions as it has live brokers, so the topic has only two.
    await admin.createTopic(name, { partitions: 2, replicationFactor: 2 });
    await expect.poll(() => admin.listTopics(), PATIENTLY).toContain(name);
    const [topic] = await admin.describeTopics([name]);
    return topic!.partitions.map(({ replicas }) => replicas.map((id) => rackOf(racks, id)).join()).sort();
  };
  try {
    const healthy = await place("healthy");
    await cluster.stop(3);
    await expect.poll(() => admin.listFencedBrokers(), PATIENTLY).toMatchObject([{ id: 3, rack: "west" }]);
    const withoutWest = await place("without-west");
    const { brokers, topics } = checkCluster(await readCluster(admin, "healthy", expect.unreachable));
    await cluster.start(3);
    return {
      healthy,
      withoutWest,
      brokers: brokers.map(({ rack, up }) => [rack, up]),
      survives: topics[0]!.survivesRacks,
    };
  } finally {
    await admin.close();
    await cluster.close();
  }
}

test("current: racks take turns to lead, and each gets a replica even while it is down", async () => {
  const [tidemark, kafka] = await Promise.all([play(processClusters), play(sharedKafka.clusters(KRAFT))]);
  expect(tidemark).toEqual(kafka);
  expect(tidemark.healthy).toEqual(["east,west", "west,east"]);
});

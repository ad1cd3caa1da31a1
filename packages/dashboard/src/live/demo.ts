import { Admin, KafkaError } from "@tidemark/client";
import type { Cluster } from "@tidemark/cluster";

export const DEMO_TOPIC = "demo";

/** One partition on up to three brokers, which survives the loss of any one. An earlier run's topic is kept. */
export async function createDemoTopic(cluster: Cluster): Promise<void> {
  const replicas = cluster.brokerIds.slice(0, 3);
  // A value of the topic's own would hide the cluster's, also when a later start changes that.
  const config =
    "min.insync.replicas" in cluster.settings ? {} : { "min.insync.replicas": Math.max(1, replicas.length - 1) };
  const admin = new Admin(cluster.env, { bootstrapServers: cluster.bootstrapServers });
  try {
    await admin.createTopic(DEMO_TOPIC, { assignment: [replicas], config });
  } catch (error) {
    if (!(error instanceof KafkaError) || error.code !== "TOPIC_ALREADY_EXISTS") throw error;
  } finally {
    await admin.close();
  }
}

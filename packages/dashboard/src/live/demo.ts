import { Admin, KafkaError } from "@tidemark/client";
import type { Cluster } from "@tidemark/cluster";

export const DEMO_TOPIC = "demo";

/**
 * Creates a topic with one partition on up to three brokers, which survives the loss of any one of them. If an earlier
 * run has left the topic, it stays as it is.
 */
export async function createDemoTopic(cluster: Cluster): Promise<void> {
  const replicas = cluster.brokerIds.slice(0, 3);
  // If the cluster sets a min ISR, the topic must set none. Its own would override the cluster's, in later runs too.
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

import type { Admin } from "@tidemark/client";
import { brokerConfigs, fixedSettings, resolveConfig, type Settings } from "@tidemark/metadata";
import { OFFSETS_TOPIC, TRANSACTION_TOPIC } from "@tidemark/protocol";
import type { Drill } from "../language/schema.ts";

const [MIN_ISR, FACTOR] = ["transaction.state.log.min.isr", "transaction.state.log.replication.factor"] as const;

/**
 * Creates __consumer_offsets and __transaction_state on the brokers that the drill names, if it names any. A broker
 * would place them where it likes, and a drill may need to know which broker coordinates.
 */
export async function createCoordinatorTopics(admin: Admin, cluster: Settings, drill: Drill): Promise<void> {
  const placed = { [OFFSETS_TOPIC]: drill.groupCoordinators, [TRANSACTION_TOPIC]: drill.transactionCoordinators };
  // Kafka's default min ISR of 2 assumes three replicas. With a single replica use 1, unless the drill sets either
  // config.
  const isAlone = !(MIN_ISR in cluster || FACTOR in cluster) && drill.transactionCoordinators?.length === 1;
  const config = resolveConfig(brokerConfigs, cluster, isAlone ? { [MIN_ISR]: "1" } : {});
  for (const [topic, replicas] of Object.entries(placed)) {
    if (replicas) await admin.createTopic(topic, { assignment: [replicas], config: fixedSettings(topic, config) });
  }
}

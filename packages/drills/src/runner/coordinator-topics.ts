import type { Admin } from "@tidemark/client";
import { brokerConfigs, fixedSettings, resolveConfig, type Settings } from "@tidemark/metadata";
import { OFFSETS_TOPIC, TRANSACTION_TOPIC } from "@tidemark/protocol";
import type { Drill } from "../language/schema.ts";

const [MIN_ISR, FACTOR] = ["transaction.state.log.min.isr", "transaction.state.log.replication.factor"] as const;

/** A broker would create these topics where it likes, and a story may need to know who coordinates. */
export async function createCoordinatorTopics(admin: Admin, cluster: Settings, drill: Drill): Promise<void> {
  const placed = { [OFFSETS_TOPIC]: drill.groupCoordinators, [TRANSACTION_TOPIC]: drill.transactionCoordinators };
  // Kafka's default of 2 goes with its default of three replicas. It gives way to a single one unless either was set.
  const isAlone = !(MIN_ISR in cluster || FACTOR in cluster) && drill.transactionCoordinators?.length === 1;
  const config = resolveConfig(brokerConfigs, cluster, isAlone ? { [MIN_ISR]: "1" } : {});
  for (const [topic, replicas] of Object.entries(placed)) {
    if (replicas) await admin.createTopic(topic, { assignment: [replicas], config: fixedSettings(topic, config) });
  }
}

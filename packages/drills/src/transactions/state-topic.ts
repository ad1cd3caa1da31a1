import type { Admin } from "@tidemark/client";
import { brokerConfigs, fixedSettings, resolveConfig, type Settings } from "@tidemark/metadata";
import { TRANSACTION_TOPIC } from "@tidemark/protocol";

const [MIN_ISR, FACTOR] = ["transaction.state.log.min.isr", "transaction.state.log.replication.factor"] as const;

/** A broker would create the topic where it likes, and a story needs to know who coordinates. */
export function createStateTopic(admin: Admin, cluster: Settings, replicas: readonly number[]): Promise<void> {
  // Kafka's default of 2 goes with its default of three replicas. It gives way to a single one unless either was set.
  const isDefault = !(MIN_ISR in cluster || FACTOR in cluster);
  const config = resolveConfig(brokerConfigs, cluster, isDefault && replicas.length === 1 ? { [MIN_ISR]: "1" } : {});
  return admin.createTopic(TRANSACTION_TOPIC, {
    assignment: [[...replicas]],
    config: fixedSettings(TRANSACTION_TOPIC, config),
  });
}

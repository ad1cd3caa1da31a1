import type { Admin } from "@tidemark/client";
import { resolveConfig, serverConfigs, type Settings } from "@tidemark/metadata";
import { TRANSACTION_TOPIC } from "@tidemark/protocol";

/** A broker would create the topic where it likes, and a story needs to know who coordinates. */
export function createStateTopic(admin: Admin, cluster: Settings, replicas: readonly number[]): Promise<void> {
  const minIsr = Math.min(resolveConfig(serverConfigs, cluster)["transaction.state.log.min.isr"], replicas.length);
  return admin.createTopic(TRANSACTION_TOPIC, {
    assignment: [[...replicas]],
    config: { "cleanup.policy": "compact", "min.insync.replicas": minIsr, "unclean.leader.election.enable": false },
  });
}

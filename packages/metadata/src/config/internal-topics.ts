import { OFFSETS_TOPIC, TRANSACTION_TOPIC } from "@tidemark/protocol";
import type { Settings } from "./definition.ts";
import type { BrokerConfig } from "./server.ts";

/** The configs that Kafka gives an internal topic when it creates it. All others follow the cluster's defaults. */
export function fixedSettings(topic: string, config: BrokerConfig): Settings {
  // Compaction keeps each key's last record, where retention would delete a quiet key's only one.
  const compacted = { "cleanup.policy": "compact" };
  if (topic === OFFSETS_TOPIC) {
    const segmentBytes = String(config["offsets.topic.segment.bytes"]);
    return { ...compacted, "compression.type": "producer", "segment.bytes": segmentBytes };
  }
  if (topic !== TRANSACTION_TOPIC) return {};
  return {
    ...compacted,
    "compression.type": "uncompressed",
    "segment.bytes": String(config["transaction.state.log.segment.bytes"]),
    "min.insync.replicas": String(config["transaction.state.log.min.isr"]),
    "unclean.leader.election.enable": "false",
  };
}

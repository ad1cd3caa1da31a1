import type { BrokerConfig, MetadataImage, Settings } from "@tidemark/metadata";
import { OFFSETS_TOPIC } from "@tidemark/protocol";

/** Compaction keeps each key's last record. Retention would delete a quiet key's only one, so it is off. */
const COMPACTED = { "cleanup.policy": "compact", "retention.ms": "-1", "retention.bytes": "-1" };

/**
 * How a coordinator's topic is created. Kafka would wait until there are enough brokers for its replicas, which a
 * cluster of one never has.
 */
export function internalTopic(
  { config, metadata }: { readonly config: BrokerConfig; readonly metadata: MetadataImage },
  name: string,
): { name: string; partitions: number; replicationFactor: number; settings: Settings } {
  const prefix = name === OFFSETS_TOPIC ? "offsets.topic" : "transaction.state.log";
  const wanted = config[`${prefix}.replication.factor`];
  const replicationFactor = metadata.partition(name, 0)?.replicas.length ?? Math.min(wanted, metadata.brokers.size);
  // With fewer replicas, as many of them may fail as before, where that is possible.
  const minIsr = Math.min(config["transaction.state.log.min.isr"], wanted) - Math.max(0, wanted - replicationFactor);
  const safety = { "min.insync.replicas": String(Math.max(1, minIsr)), "unclean.leader.election.enable": "false" };
  const segments = { "segment.bytes": String(config[`${prefix}.segment.bytes`]) };
  const settings = { ...COMPACTED, ...segments, ...(name !== OFFSETS_TOPIC && safety) };
  return { name, partitions: config[`${prefix}.num.partitions`], replicationFactor, settings };
}

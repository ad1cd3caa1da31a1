import { fixedSettings, type BrokerConfig, type MetadataImage, type Settings } from "@tidemark/metadata";
import { OFFSETS_TOPIC } from "@tidemark/protocol";

/**
 * Says how to create a coordinator's topic. With too few brokers it gets fewer replicas. Kafka would wait for more
 * brokers, so a cluster of one would never get the topic.
 */
export function internalTopic(
  { config, metadata }: { readonly config: BrokerConfig; readonly metadata: MetadataImage },
  name: string,
): { name: string; partitions: number; replicationFactor: number; settings: Settings } {
  const prefix = name === OFFSETS_TOPIC ? "offsets.topic" : "transaction.state.log";
  const wanted = config[`${prefix}.replication.factor`];
  const replicationFactor = metadata.partition(name, 0)?.replicas.length ?? Math.min(wanted, metadata.brokers.size);
  // With fewer replicas than were asked for, lower the min ISR by as much, so that as many failures are survived where
  // that is possible.
  const minIsr = Math.max(1, config["transaction.state.log.min.isr"] - Math.max(0, wanted - replicationFactor));
  const settings = fixedSettings(name, { ...config, "transaction.state.log.min.isr": minIsr });
  return { name, partitions: config[`${prefix}.num.partitions`], replicationFactor, settings };
}

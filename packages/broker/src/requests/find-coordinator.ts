import { ErrorCode, FindCoordinator, OFFSETS_TOPIC, offsetsPartitionOf, refusal } from "@tidemark/protocol";
import type { Outcome } from "@tidemark/protocol";
import type { Broker } from "../broker.ts";
import { offsetsTopicSettings } from "../groups/offsets-topic.ts";
import { refuseFeature } from "../refuse-feature.ts";
import { handler } from "../server/handler.ts";

const KeyType = { GROUP: 0, TRANSACTION: 1 } as const;
const CREATE_TIMEOUT_MS = 2000;

export const findCoordinator = handler(FindCoordinator, async (broker, { key, keyType }, context) => {
  if (keyType !== KeyType.GROUP) {
    const message = refuseFeature(broker, context, keyType === KeyType.TRANSACTION ? "transactions" : "share groups");
    // librdkafka retries anything but an authorization failure until its time-out.
    return refusal("CLUSTER_AUTHORIZATION_FAILED", message);
  }
  const { topics, brokers } = broker.metadata;
  const created = topics.has(OFFSETS_TOPIC) ? undefined : await createOffsetsTopic(broker);
  const partitions = topics.get(OFFSETS_TOPIC)?.partitions;
  if (!partitions) return refusal("COORDINATOR_NOT_AVAILABLE", created?.errorMessage);
  const leader = brokers.get(partitions[offsetsPartitionOf(key, partitions.length)]!.leader);
  if (!leader) return refusal("COORDINATOR_NOT_AVAILABLE", `The group's partition of ${OFFSETS_TOPIC} has no leader.`);
  return { errorCode: ErrorCode.NONE, nodeId: leader.id, host: leader.host, port: leader.port };
});

function createOffsetsTopic(broker: Broker): Promise<Outcome> {
  const { config, metadata } = broker;
  const topic = {
    name: OFFSETS_TOPIC,
    partitions: config["offsets.topic.num.partitions"],
    // Kafka would serve no group until there are enough brokers, which a cluster of one never has.
    replicationFactor: Math.min(config["offsets.topic.replication.factor"], metadata.brokers.size),
    settings: offsetsTopicSettings(config),
  };
  return broker.forward("create-topic", topic, CREATE_TIMEOUT_MS);
}

import { CoordinatorType, ErrorCode, FindCoordinator, OFFSETS_TOPIC, offsetsPartitionOf } from "@tidemark/protocol";
import { refusal, TRANSACTION_TOPIC } from "@tidemark/protocol";
import type { Outcome, ResponseInit } from "@tidemark/protocol";
import { internalTopic } from "../coordinator/internal-topics.ts";
import { refuseFeature } from "../refuse-feature.ts";
import type { BrokerWith } from "../server/broker-services.ts";
import { handler } from "../server/handler.ts";

type Found = Outcome & { nodeId?: number; host?: string; port?: number };

const TOPICS = new Map<number, string>([
  [CoordinatorType.group, OFFSETS_TOPIC],
  [CoordinatorType.transaction, TRANSACTION_TOPIC],
]);
const CREATE_TIMEOUT_MS = 2000;

export const findCoordinator = handler(
  FindCoordinator,
  async (broker: BrokerWith<"emit" | "config" | "metadata" | "forward">, request, context) => {
    const answer = (find: (key: string) => Found): ResponseInit<typeof FindCoordinator> =>
      context.header.version < 4
        ? find(request.key)
        : { coordinators: request.keys.map((key) => ({ key, ...find(key) })) };
    const name = TOPICS.get(request.keyType);
    if (name === undefined) {
      const message = refuseFeature(broker, context, "share groups");
      // librdkafka retries anything but an authorization failure until its time-out.
      return answer(() => refusal("CLUSTER_AUTHORIZATION_FAILED", message));
    }
    const { topics, brokers } = broker.metadata;
    const created = topics.has(name)
      ? undefined
      : await broker.forward("create-topic", internalTopic(broker, name), CREATE_TIMEOUT_MS);
    const partitions = topics.get(name)?.partitions;
    return answer((key) => {
      if (!partitions) return refusal("COORDINATOR_NOT_AVAILABLE", created?.errorMessage);
      const leader = brokers.get(partitions[offsetsPartitionOf(key, partitions.length)]!.leader);
      if (leader) return { errorCode: ErrorCode.NONE, nodeId: leader.id, host: leader.host, port: leader.port };
      return refusal("COORDINATOR_NOT_AVAILABLE", `Its partition of ${name} has no leader.`);
    });
  },
);

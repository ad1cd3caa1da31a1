import { AlterPartitionReassignments } from "@tidemark/protocol";
import { controllerTimeout, partitionOutcomes } from "../admin/forwarding.ts";
import type { BrokerWith } from "../server/broker-services.ts";
import { handler } from "../server/handler.ts";

export const alterPartitionReassignments = handler(
  AlterPartitionReassignments,
  async (broker: BrokerWith<"forward">, request) => {
    const partitions = request.topics.flatMap(({ name, partitions }) =>
      partitions.map(({ index, replicas }) => ({ topic: name, partition: index, replicas })),
    );
    const { allowReplicationFactorChange } = request;
    const { results, ...outcome } = await broker.forward(
      "reassign",
      { partitions, keepsReplicationFactor: !allowReplicationFactorChange },
      controllerTimeout(request.timeoutMs),
    );
    return { ...outcome, allowReplicationFactorChange, topics: partitionOutcomes(results) };
  },
);

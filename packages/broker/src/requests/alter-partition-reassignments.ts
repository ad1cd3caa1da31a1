import { AlterPartitionReassignments } from "@tidemark/protocol";
import { controllerTimeout, partitionOutcomes } from "../admin/forwarding.ts";
import { handler } from "../server/handler.ts";
import type { Parts } from "../server/parts.ts";

export const alterPartitionReassignments = handler(
  AlterPartitionReassignments,
  async (broker: Parts<"forward">, request) => {
    const partitions = request.topics.flatMap(({ name, partitions }) =>
      partitions.map(({ index, replicas }) => ({ topic: name, partition: index, replicas })),
    );
    const { results, ...outcome } = await broker.forward(
      "reassign",
      { partitions },
      controllerTimeout(request.timeoutMs),
    );
    return { ...outcome, topics: partitionOutcomes(results) };
  },
);

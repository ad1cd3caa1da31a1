import { ErrorCode, groupByTopic, OffsetFetch, partitionName } from "@tidemark/protocol";
import { handler } from "../server/handler.ts";

export const offsetFetch = handler(OffsetFetch, ({ groups }, { groupId, topics }) => {
  const shard = groups.shardOf(groupId);
  const errorCode = typeof shard === "number" ? shard : ErrorCode.NONE;
  const offsets = typeof shard === "number" ? undefined : shard.offsets(groupId);
  const asked = topics ?? groupByTopic(offsets?.values() ?? [], ({ partition }) => partition);
  return {
    errorCode,
    // No commit is no error: it reads as offset -1. Version 1 has only the partitions to carry an error.
    topics: asked.map(({ name, partitions }) => ({
      name,
      partitions: [...new Set(partitions)].map((index) => ({
        ...offsets?.get(partitionName({ topic: name, partition: index })),
        index,
        errorCode,
      })),
    })),
  };
});

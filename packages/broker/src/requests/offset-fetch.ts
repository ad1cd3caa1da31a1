import { ErrorCode, groupByTopic, OffsetFetch, partitionName } from "@tidemark/protocol";
import { handler } from "../server/handler.ts";

export const offsetFetch = handler(OffsetFetch, ({ groups }, { groupId, topics }) => {
  const shard = groups.shardOf(groupId);
  const errorCode = typeof shard === "number" ? shard : ErrorCode.NONE;
  const offsets = typeof shard === "number" ? undefined : shard.offsets(groupId);
  const named = topics?.flatMap(({ name, partitions }) => partitions.map((partition) => ({ topic: name, partition })));
  // A commit may carry a long note, so a partition that is named twice is answered once.
  const asked = new Map([...(named ?? offsets?.values() ?? [])].map((each) => [partitionName(each), each]));
  return {
    errorCode,
    // No commit is no error: it reads as offset -1. Version 1 has only the partitions to carry an error.
    topics: groupByTopic(asked.values(), (each) => ({
      ...offsets?.get(partitionName(each)),
      index: each.partition,
      errorCode,
    })),
  };
});

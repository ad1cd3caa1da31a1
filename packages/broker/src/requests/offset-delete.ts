import { ErrorCode, OffsetDelete } from "@tidemark/protocol";
import { handler } from "../server/handler.ts";

export const offsetDelete = handler(OffsetDelete, async ({ groups, metadata }, { groupId, topics }) => {
  const home = groups.partitionOf(groupId);
  if (home.kind === "refused") return { errorCode: home.errorCode, topics: [] };
  const group = home.group(groupId);
  if (!group) return { errorCode: ErrorCode.GROUP_ID_NOT_FOUND, topics: [] };
  if (group.kind === "classic" && group.members.size > 0 && group.protocolType !== "consumer")
    return { errorCode: ErrorCode.NON_EMPTY_GROUP, topics: [] };

  const known = topics.flatMap(({ name, partitions }) =>
    partitions.flatMap((index) => metadata.partition(name, index) ?? []),
  );
  const errorOf = await home.deleteOffsets(group, [...new Set(known)]);
  return {
    errorCode: ErrorCode.NONE,
    topics: topics.map(({ name, partitions }) => ({
      name,
      partitions: partitions.map((index) => ({
        index,
        errorCode: metadata.partition(name, index) ? errorOf(name) : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
      })),
    })),
  };
});

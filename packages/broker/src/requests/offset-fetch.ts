import { ErrorCode, groupByTopic, OffsetFetch, partitionName, ungroup } from "@tidemark/protocol";
import type { Request, ResponseInit } from "@tidemark/protocol";
import { handler } from "../server/handler.ts";
import type { Parts } from "../server/parts.ts";

type Wanted = Request<typeof OffsetFetch>["groups"][number];
type Answer = NonNullable<ResponseInit<typeof OffsetFetch>["groups"]>[number];

export const offsetFetch = handler(OffsetFetch, (broker, request, { header }) => {
  if (header.version < 8) return commitsOf(broker, request, request.requireStable);
  // Naming one group over and over would buy a huge answer with a small request.
  const wanted = new Map(request.groups.map((each) => [each.groupId, each]));
  return { groups: [...wanted.values()].map((each) => commitsOf(broker, each, request.requireStable)) };
});

function commitsOf({ groups }: Parts<"groups">, { groupId, topics }: Wanted, requireStable: boolean): Answer {
  const home = groups.partitionOf(groupId);
  const errorCode = home.kind === "refused" ? home.errorCode : ErrorCode.NONE;
  const offsets = home.kind === "refused" ? undefined : home.offsets(groupId);
  const named = topics && ungroup(topics);
  // A commit may carry a long note, so a partition that is named twice is answered once.
  const asked = new Map([...(named ?? offsets?.values() ?? [])].map((each) => [partitionName(each), each]));
  return {
    groupId,
    errorCode,
    // No commit is no error: it reads as offset -1. Version 1 has only the partitions to carry an error.
    topics: groupByTopic(asked.values(), (each) =>
      // A reader that started from the old commit would repeat what an open transaction is about to commit.
      requireStable && home.kind !== "refused" && home.isUnstable(groupId, each)
        ? { index: each.partition, errorCode: ErrorCode.UNSTABLE_OFFSET_COMMIT }
        : { ...offsets?.get(partitionName(each)), index: each.partition, errorCode },
    ),
  };
}

import { ErrorCode, groupByTopic, OffsetFetch, partitionName, ZERO_UUID } from "@tidemark/protocol";
import type { Request, ResponseInit } from "@tidemark/protocol";
import type { BrokerWith } from "../server/broker-services.ts";
import { handler } from "../server/handler.ts";

type Wanted = Request<typeof OffsetFetch>["groups"][number];
type Answer = NonNullable<ResponseInit<typeof OffsetFetch>["groups"]>[number];

export const offsetFetch = handler(OffsetFetch, (broker, request, { header }) => {
  const { requireStable } = request;
  if (header.version < 8) return commitsOf(broker, { ...request, memberId: null, memberEpoch: -1 }, requireStable);
  // Each group is answered once, or a small request that repeats a name could cause a huge answer.
  const wanted = new Map(request.groups.map((each) => [each.groupId, each]));
  return { groups: [...wanted.values()].map((each) => commitsOf(broker, each, requireStable)) };
});

function commitsOf(
  { groups, metadata }: BrokerWith<"groups" | "metadata">,
  wanted: Wanted,
  requireStable: boolean,
): Answer {
  const { groupId, memberId, memberEpoch } = wanted;
  const home = groups.partitionOf(groupId);
  const group = home.kind === "refused" ? undefined : home.group(groupId);
  const refusal = group?.kind === "consumer" ? group.checkOffsetFetch(memberId, memberEpoch) : ErrorCode.NONE;
  if (refusal !== ErrorCode.NONE) return { groupId, errorCode: refusal, topics: [] };
  const errorCode = home.kind === "refused" ? home.errorCode : ErrorCode.NONE;
  const offsets = home.kind === "refused" ? undefined : home.offsets(groupId);
  const all = (): NonNullable<Wanted["topics"]> =>
    groupByTopic(offsets?.values() ?? [], ({ partition }) => partition).map((topic) => {
      return { ...topic, id: metadata.topics.get(topic.name)?.id ?? ZERO_UUID };
    });
  // A commit may carry long metadata, so a partition that is named twice is answered once.
  const answered = new Set<string>();
  const topics = (wanted.topics ?? all()).map(({ partitions, ...named }) => {
    const topic = metadata.nameOf(named);
    const answers = partitions.flatMap((index) => {
      if (topic === undefined) return { index, errorCode: ErrorCode.UNKNOWN_TOPIC_ID };
      const name = partitionName({ topic, partition: index });
      if (answered.has(name)) return [];
      answered.add(name);
      // A reader that started from the old commit would repeat what an open transaction is about to commit.
      if (requireStable && home.kind !== "refused" && home.isUnstable(groupId, { topic, partition: index })) {
        return { index, errorCode: ErrorCode.UNSTABLE_OFFSET_COMMIT };
      }
      // A partition without a commit reads as offset -1, with no error. Each partition also carries the group's error,
      // because version 1 has no other place for it.
      return { ...offsets?.get(name), index, errorCode };
    });
    return { ...named, partitions: answers };
  });
  return { groupId, errorCode, topics: topics.filter(({ partitions }) => partitions.length > 0) };
}

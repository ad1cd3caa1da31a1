import { ConsumerSubscription, MalformedError, partitionName, Reader } from "@tidemark/protocol";
import type { GroupRecord, OffsetCommitValue, TopicPartition } from "@tidemark/protocol";
import type { Group } from "./group.ts";

export type CommittedOffset = TopicPartition & OffsetCommitValue;

/** A group's last commit for each partition, by partition name. */
export type GroupOffsets = Map<string, CommittedOffset>;

export function applyOffsetRecord(offsets: GroupOffsets, record: GroupRecord & { kind: "offset" }): void {
  const { topic, partition, value } = record;
  if (value) offsets.set(partitionName(record), { topic, partition, ...value });
  else offsets.delete(partitionName(record));
}

export function offsetTombstone(groupId: string, { topic, partition }: TopicPartition): GroupRecord {
  return { kind: "offset", groupId, topic, partition, value: null };
}

/** Undefined if the members' subscriptions cannot be known, and any topic may be in use. */
export function subscribedTopics(group: Group): Set<string> | undefined {
  if (group.members.size > 0 && group.protocolType !== "consumer") return undefined;
  const topicsOf = ({ metadata }: { metadata: Buffer }): string[] =>
    ConsumerSubscription.read(new Reader(metadata), { version: 0, flexible: false }).topics;
  try {
    return new Set([...group.members.values()].flatMap(({ membership }) => membership.protocols.flatMap(topicsOf)));
  } catch (error) {
    if (error instanceof MalformedError) return undefined;
    throw error;
  }
}

/** KIP-211: a commit never expires while the group reads its topic, however old it is. */
export function expiredOffsets(group: Group, offsets: GroupOffsets, cutoff: number): CommittedOffset[] {
  const all = [...offsets.values()];
  if (group.state === "Empty" && group.protocolType !== "") return group.stateTimestamp <= cutoff ? all : [];
  const subscribed = group.state === "Empty" || group.state === "Stable" ? subscribedTopics(group) : undefined;
  return subscribed ? all.filter((commit) => commit.commitTimestamp <= cutoff && !subscribed.has(commit.topic)) : [];
}

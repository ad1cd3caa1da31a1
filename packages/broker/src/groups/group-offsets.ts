import type { MetadataImage } from "@tidemark/metadata";
import { ConsumerSubscription, MalformedError, Reader } from "@tidemark/protocol";
import type { GroupRecord, OffsetCommitValue, TopicPartition } from "@tidemark/protocol";
import type { Group } from "./group.ts";

export interface CommittedOffset extends TopicPartition, OffsetCommitValue {
  /** Tells the topic from a later one of its name. Commits of data format 1 have none. */
  readonly topicId?: string;
  /** Where its record lies in __consumer_offsets, once it is written. */
  readonly recordOffset?: number;
}

/** Whether a commit was made for the topic that now has its topic's name. */
export function isForCurrentTopic({ topic, topicId }: CommittedOffset, metadata: MetadataImage): boolean {
  const current = metadata.topics.get(topic);
  return current !== undefined && (topicId === undefined || topicId === current.id);
}

/** A group's last commit for each partition, by partition name. */
export type GroupOffsets = Map<string, CommittedOffset>;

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
export function expiredOffsets(group: Group, all: CommittedOffset[], cutoff: number): CommittedOffset[] {
  if (group.state === "Empty" && group.protocolType !== "") return group.stateTimestamp <= cutoff ? all : [];
  const subscribed = group.state === "Empty" || group.state === "Stable" ? subscribedTopics(group) : undefined;
  return subscribed ? all.filter((commit) => commit.commitTimestamp <= cutoff && !subscribed.has(commit.topic)) : [];
}

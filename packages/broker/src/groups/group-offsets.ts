import type { MetadataImage } from "@tidemark/metadata";
import type { GroupRecord, OffsetCommitValue, TopicPartition } from "@tidemark/protocol";

/** How a request names a member. */
export interface MemberIds {
  readonly memberId: string;
  /** Only a static member has one. It is the application's own, and outlasts a restart. */
  readonly groupInstanceId?: string | null;
}

export interface Committer extends MemberIds {
  /** The group's generation under the classic protocol, the member's epoch under the other, and -1 for no member. */
  readonly generationId: number;
}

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

import type { MetadataImage } from "@tidemark/metadata";
import type { GroupRecord, OffsetCommitValue, TopicPartition } from "@tidemark/protocol";

/** How a request names a member. */
export interface MemberIds {
  readonly memberId: string;
  /** Only a static member has an instance id. The application chooses it, and it stays the same across restarts. */
  readonly groupInstanceId?: string | null;
}

export interface Committer extends MemberIds {
  /**
   * The group's generation under the classic protocol, or the member's epoch under the consumer protocol. It is -1 if
   * the commit comes from no member.
   */
  readonly generationId: number;
}

export interface CommittedOffset extends TopicPartition, OffsetCommitValue {
  /** The id tells the topic from a later one of the same name. Commits in data of format 1 have none. */
  readonly topicId?: string;
  /** The offset of the commit's record in __consumer_offsets, once it is written. */
  readonly recordOffset?: number;
}

/** False if the commit's topic has been deleted, even if another topic has since taken its name. */
export function isForCurrentTopic({ topic, topicId }: CommittedOffset, metadata: MetadataImage): boolean {
  const current = metadata.topics.get(topic);
  return current !== undefined && (topicId === undefined || topicId === current.id);
}

/** A group's last commit for each partition, by partition name. */
export type GroupOffsets = Map<string, CommittedOffset>;

export function offsetTombstone(groupId: string, { topic, partition }: TopicPartition): GroupRecord {
  return { kind: "offset", groupId, topic, partition, value: null };
}

import type { GroupProtocol, TopicPartition } from "@tidemark/protocol";

export interface MemberView {
  readonly memberId: string;
  readonly clientId: string;
  /** Empty while a classic group rebalances. */
  readonly assignment: readonly TopicPartition[];
}

/** A coordinator's own account of one consumer group. */
export interface CoordinatedGroup {
  readonly id: string;
  readonly protocol: GroupProtocol;
  readonly members: readonly MemberView[];
  readonly commits: readonly (TopicPartition & { readonly offset: number })[];
}

/** The groups in one partition of __consumer_offsets that a broker leads. Over HTTP, `GET /v1/groups` lists them. */
export interface OffsetsPartitionView {
  readonly partition: number;
  readonly groups: readonly CoordinatedGroup[];
}

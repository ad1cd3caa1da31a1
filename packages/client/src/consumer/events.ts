import type { TopicPartition } from "@tidemark/protocol";

/** The consumer has moved to the offset that `auto.offset.reset` chooses. */
export interface OffsetReset extends TopicPartition {
  readonly kind: "reset";
  readonly policy: "earliest" | "latest";
  /** The position that the leader's log did not have. Null if there was no commit to start from. */
  readonly from: number | null;
  readonly to: number;
  /** The broker that said where the log starts or ends. */
  readonly leader: number;
  readonly leaderEpoch: number;
}

/** An event that moves a consumer's position or its group's commit, other than reading and seeking. */
export type ConsumerEvent =
  /** `committed` is the group's commit, at which the consumer starts. */
  | { readonly kind: "assigned"; readonly partitions: readonly (TopicPartition & { committed: number | null })[] }
  | { readonly kind: "revoked"; readonly partitions: readonly TopicPartition[] }
  /** The coordinator has acknowledged the commit of these offsets. */
  | { readonly kind: "committed"; readonly partitions: readonly (TopicPartition & { offset: number })[] }
  | OffsetReset;

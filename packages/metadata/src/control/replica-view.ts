import type { TopicPartition } from "@tidemark/protocol";

export interface FollowerView {
  readonly id: number;
  /** Null until the follower's first fetch from this leader. */
  readonly leo: number | null;
  /** The time until the leader counts this ISR member as lagging. Null if it is caught up, or outside the ISR. */
  readonly msLeftInIsr: number | null;
}

/** A broker's own account of one replica. Over HTTP, `GET /v1/replicas` lists them. */
export interface ReplicaView extends TopicPartition {
  readonly broker: number;
  /** A broker that has not heard of a deletion still has the earlier topic of this name. */
  readonly topicId: string;
  readonly role: "leader" | "follower";
  /** Leader, epoch and ISR as this broker believes them, which may be out of date. */
  readonly leader: number;
  readonly leaderEpoch: number;
  /** Counts the controller's changes to the partition, and so tells how recent the broker's knowledge is. */
  readonly partitionEpoch: number;
  readonly replicas: readonly number[];
  readonly adding: readonly number[];
  readonly isr: readonly number[];
  readonly minIsr: number;
  readonly logStartOffset: number;
  /** Where `read_committed` consumers stop: the first undecided transaction, or else the high watermark. */
  readonly lastStableOffset: number;
  readonly highWatermark: number;
  readonly leo: number;
  readonly sizeBytes: number;
  /** Where each leader epoch starts in this log. */
  readonly epochs: readonly { readonly epoch: number; readonly startOffset: number }[];
  /** Empty unless this replica leads. */
  readonly followers: readonly FollowerView[];
}

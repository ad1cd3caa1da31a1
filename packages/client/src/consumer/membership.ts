import type { TopicPartition } from "@tidemark/protocol";
import type { Brokers } from "../brokers.ts";
import { hasCode } from "../errors.ts";
import type { MetadataCache } from "../metadata-cache.ts";
import type { Coordinator, Generation } from "./coordinator.ts";

/** One member's side of a group protocol. When `mustJoin` is set, the consumer calls `revoke`, commits, and joins. */
export interface GroupMembership {
  readonly generation: Generation;
  readonly mustJoin: boolean;
  /**
   * Whether a join is under way. The coordinator answers no other request on that connection until it has answered the
   * join.
   */
  readonly joining: boolean;
  /** Begins a rebalance. Returns the partitions that the consumer keeps, and goes on reading meanwhile. */
  revoke(): readonly TopicPartition[];
  /** Resolves with all of this member's partitions. */
  join(): Promise<readonly TopicPartition[]>;
  /** Called when the consumer's metadata may have changed. */
  noticeNewPartitions(): void;
  /** Takes note of an error that the coordinator gave to `generation`. */
  noticeError(error: unknown, generation: Generation): void;
  /**
   * Leaves the group, so that the other members need not wait for this member's session to end. A failure is ignored.
   */
  leave(): Promise<void>;
  stopHeartbeats(): void;
}

export interface MembershipPeers {
  readonly brokers: Brokers;
  readonly metadata: MetadataCache;
  readonly coordinator: Coordinator;
}

export interface MembershipHooks {
  wake(): void;
  /**
   * Whether the application has asked for nothing during `max.poll.interval.ms`. Heartbeats go on by themselves, so
   * without this check a stuck application would keep its partitions for ever.
   */
  isStuck(): boolean;
}

/** Whether the error says that the coordinator does not know this member, or its group. */
export const isUnknownMember = (error: unknown): boolean => hasCode(error, "UNKNOWN_MEMBER_ID", "GROUP_ID_NOT_FOUND");

/** Whether the error says that the group is rebalancing, or has rebalanced without this member. */
export const isRebalance = (error: unknown): boolean =>
  isUnknownMember(error) || hasCode(error, "REBALANCE_IN_PROGRESS", "ILLEGAL_GENERATION", "STALE_MEMBER_EPOCH");

import type { TopicPartition } from "@tidemark/protocol";
import type { Brokers } from "../brokers.ts";
import { hasCode } from "../errors.ts";
import type { MetadataCache } from "../metadata-cache.ts";
import type { Coordinator, Generation } from "./coordinator.ts";

/** One member's side of a group protocol. When `mustJoin` is set, the consumer calls `revoke`, commits, and joins. */
export interface Membership {
  readonly generation: Generation;
  readonly mustJoin: boolean;
  /** A join is under way, and its answer holds up every other request to the coordinator. */
  readonly joining: boolean;
  /** Begins a rebalance. Returns the partitions that the consumer keeps, and goes on reading meanwhile. */
  revoke(): readonly TopicPartition[];
  /** Resolves with all of this member's partitions. */
  join(): Promise<readonly TopicPartition[]>;
  /** Called when the consumer's metadata may have changed. */
  noticeNewPartitions(): void;
  /** Takes note of an error that the coordinator gave to `generation`. */
  noticeError(error: unknown, generation: Generation): void;
  /** Spares the others the wait for this member's session to end. If it fails, they wait. */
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
  /** Heartbeats go on by themselves, so an application that is stuck would otherwise keep its partitions for ever. */
  isStuck(): boolean;
}

/** The coordinator does not know this member, or its group. */
export const isUnknown = (error: unknown): boolean => hasCode(error, "UNKNOWN_MEMBER_ID", "GROUP_ID_NOT_FOUND");

/** The group has moved on without this member, or with it. */
export const isRebalance = (error: unknown): boolean =>
  isUnknown(error) || hasCode(error, "REBALANCE_IN_PROGRESS", "ILLEGAL_GENERATION", "STALE_MEMBER_EPOCH");

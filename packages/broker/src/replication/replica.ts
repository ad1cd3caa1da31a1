import type { Emit, MetadataImage, PartitionState, TopicConfig, Trace } from "@tidemark/metadata";
import type { TopicPartition } from "@tidemark/protocol";
import type { Environment } from "@tidemark/runtime";
import type { Log } from "../log/log.ts";
import type { AlterPartitionQueue } from "./alter-partition-queue.ts";
import type { PendingAcks } from "./pending-acks.ts";

export interface ReplicaContext {
  /** This broker's id. */
  readonly id: number;
  readonly env: Environment;
  readonly emit: Emit;
  readonly trace?: Trace | undefined;
  readonly metadata: MetadataImage;
  readonly alterPartition: AlterPartitionQueue;
}

/**
 * What a replica's watchers are told has happened. "follower-moved" means that a follower has reported another log
 * start, or a shorter log, than it did before.
 */
export type ReplicaChange = "appended" | "committed" | "start-advanced" | "follower-moved" | "metadata";

/** What a leader or a follower sees of its `Partition`: the parts that outlast a leader epoch. */
export interface Replica {
  readonly id: TopicPartition;
  readonly topicId: string;
  readonly context: ReplicaContext;
  readonly log: Log;
  /** The partition's state as the controller last gave it. */
  readonly state: PartitionState;
  readonly minIsr: number;
  readonly pendingAcks: PendingAcks;
  /** The watchers are fetches that wait for news, and any coordinator that keeps its state in this partition. */
  readonly watchers: Set<(change: ReplicaChange) => void>;
  notify(change: ReplicaChange): void;
  update(state: PartitionState, config: TopicConfig): void;
  reportRefusal(errorCode: number, acks: number): void;
}

// What the ledger is told about a topic. A drill may delete its topic and create it again under the same name. Each of
// those topics is a "life", and the lives are numbered from 0, so the number of a life is its index in `deleted`.
import type { ClusterEvent } from "@tidemark/metadata";
import type { GroupReads } from "./groups/group-reads.ts";
import type { PartitionHistory } from "./partition-history.ts";
import type { SurvivingLog } from "./surviving-log.ts";

export interface PartitionEvidence {
  readonly history: PartitionHistory;
  /** A partition without a surviving log is not judged. */
  readonly surviving?: SurvivingLog | undefined;
}

export interface DeletedTopic {
  readonly partitions: ReadonlyMap<number, PartitionEvidence>;
  readonly deletedAt: number;
}

export interface TopicEvidence {
  /** The partitions of the topic as it is now. */
  readonly partitions: ReadonlyMap<number, PartitionEvidence>;
  /** The earlier topics of this name, the oldest first. */
  readonly deleted?: readonly DeletedTopic[];
  /** The events about this topic. They give causes, and never change a count. */
  readonly events: readonly ClusterEvent[];
  /** At how many offsets the replicas hold different records. */
  readonly diverged?: number;
  readonly group?: GroupReads;
}

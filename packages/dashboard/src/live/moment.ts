import type { Health } from "@tidemark/cluster";
import type { PartitionState, ReplicaView, TopicConfig } from "@tidemark/metadata";
import type { Faults } from "@tidemark/runtime";
import type { GroupView, NodeView, Removal, ReplicaRow } from "../model.ts";
import { partingOffset, type Epochs, type LogShape } from "./epochs.ts";

export interface RemovedRun extends Omit<Removal, "records"> {
  readonly time: number;
  /** The log's epochs before the removal. */
  readonly epochs: Epochs;
}

export interface ReplicaMoment extends LogShape {
  readonly broker: number;
  readonly state: ReplicaRow["state"];
  /** Compaction changes nothing else. */
  readonly sizeBytes?: number;
  /** What the broker last said of itself. Undefined if it has never answered. */
  readonly claim:
    Pick<ReplicaView, "role" | "leaderEpoch" | "highWatermark" | "lastStableOffset" | "isr" | "followers"> | undefined;
  readonly removed: readonly RemovedRun[];
}

export interface PartitionMoment {
  readonly state: PartitionState;
  readonly topicId: string;
  readonly config: TopicConfig;
  readonly elrEnabled: boolean;
  readonly minIsr: number;
  readonly health: Health;
  /** Whether a follower that is behind is worth pointing out. A healthy one is, for a moment after every write. */
  readonly isHeldUp: boolean;
  readonly replicas: readonly ReplicaMoment[];
  /** The part of the log that a high watermark has passed. It outlasts the leader that knew it. */
  readonly committed: LogShape;
  /** When the view saw the leader epoch change. */
  readonly electedAt: number;
}

/** The cluster without its records. A partition that has not changed is the same object as in the moment before. */
export interface Moment {
  readonly time: number;
  readonly nodes: readonly NodeView[];
  readonly faults: Faults;
  readonly partitions: ReadonlyMap<string, PartitionMoment>;
  readonly groups: readonly GroupView[];
}

/** The replica that the controller has made leader, once that broker has heard of it. */
export function leaderOf({ state, replicas }: Pick<PartitionMoment, "state" | "replicas">): ReplicaMoment | undefined {
  return replicas.find(
    ({ broker, claim }) =>
      broker === state.leader && claim?.role === "leader" && claim.leaderEpoch >= state.leaderEpoch,
  );
}

export function highWatermarkOf(partition: PartitionMoment): number {
  const leader = leaderOf(partition);
  return leader?.state === "up" ? leader.claim!.highWatermark : partition.committed.leo;
}

/** A new leader's high watermark may be stale. What was committed stays so, as far as that leader has it. */
export function committedOf(partition: Pick<PartitionMoment, "state" | "replicas">, before?: LogShape): LogShape {
  const highWatermark = ({ claim, leo }: ReplicaMoment): number => Math.min(claim?.highWatermark ?? 0, leo);
  const leader = leaderOf(partition);
  if (before && leader?.state !== "up") return before;
  const best = leader ?? partition.replicas.reduce((a, b) => (highWatermark(b) > highWatermark(a) ? b : a));
  const leo = Math.max(highWatermark(best), before ? partingOffset(before, best) : 0);
  return { epochs: best.epochs, logStartOffset: best.logStartOffset, leo };
}

export function differs(before: Moment | undefined, now: Moment): boolean {
  if (before?.nodes !== now.nodes || before.faults !== now.faults || before.groups !== now.groups) return true;
  const changed = ([name, partition]: [string, PartitionMoment]): boolean => before.partitions.get(name) !== partition;
  return before.partitions.size !== now.partitions.size || [...now.partitions].some(changed);
}

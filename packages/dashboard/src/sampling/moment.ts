// A moment is the result of one sample: how every node, partition and replica stood at one time. It holds offsets and
// epochs but no records, so thousands of moments can be kept, and any of them can be drawn later.
import type { PartitionState, ReplicaView, TopicConfig } from "@tidemark/metadata";
import type { Faults } from "@tidemark/runtime";
import type { GroupLag, GroupView, NodeView, Removal, ReplicaRow } from "../model.ts";
import { partingOffset, withPast, type Epochs, type LogShape } from "./epochs.ts";

export interface RemovedRun extends Omit<Removal, "records"> {
  readonly time: number;
  /** The log's epochs before the removal. */
  readonly epochs: Epochs;
}

export interface ReplicaMoment extends LogShape {
  readonly broker: number;
  readonly state: ReplicaRow["state"];
  /** Only the size shows that a replica has been compacted, so that it must be drawn again. */
  readonly sizeBytes?: number;
  /** What the broker last said of itself. Undefined if it has never answered. */
  readonly claim:
    | Pick<ReplicaView, "role" | "leaderEpoch" | "highWatermark" | "lastStableOffset" | "isr" | "minIsr" | "followers">
    | undefined;
  readonly removed: readonly RemovedRun[];
}

export interface PartitionMoment {
  readonly state: PartitionState;
  readonly topicId: string;
  readonly config: TopicConfig;
  readonly elrEnabled: boolean;
  readonly minIsr: number;
  /** The brokers that hold a record which the leader does not. */
  readonly diverged: readonly number[];
  /**
   * Whether a follower that is behind is worth pointing out. Even a healthy one is briefly behind after every write.
   */
  readonly isHeldUp: boolean;
  readonly replicas: readonly ReplicaMoment[];
  /** The part of the log that a high watermark has passed. It is remembered after the leader that knew it is gone. */
  readonly committed: LogShape;
  /** The time of the sample that first showed the current leader epoch. */
  readonly electedAt: number;
}

/** The cluster without its records. A partition that has not changed is the same object as in the moment before. */
export interface Moment {
  readonly time: number;
  readonly nodes: readonly NodeView[];
  readonly faults: Faults;
  readonly partitions: ReadonlyMap<string, PartitionMoment>;
  readonly groups: readonly GroupView[];
  readonly lags: readonly GroupLag[];
}

/** Compares plain data deeply. Every sample compares every replica, and comparing their JSON would be much slower. */
function isEqual(a: unknown, b: unknown): boolean {
  if (Object.is(a, b)) return true;
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return false;
  const keys = Object.keys(a) as (keyof typeof a)[];
  return keys.length === Object.keys(b).length && keys.every((key) => key in b && isEqual(a[key], b[key]));
}

/** Returns `before` if `now` equals it. Moments then share what has not changed, and are quick to compare. */
export const reuse = <T>(before: T | undefined, now: T): T => (isEqual(before, now) ? before! : now);

/** The replica that the controller has made leader, once that broker has heard of it. */
export function leaderOf({ state, replicas }: Pick<PartitionMoment, "state" | "replicas">): ReplicaMoment | undefined {
  return replicas.find(
    ({ broker, claim }) =>
      broker === state.leader && claim?.role === "leader" && claim.leaderEpoch >= state.leaderEpoch,
  );
}

export const isCompacted = ({ config }: Pick<PartitionMoment, "config">): boolean =>
  config["cleanup.policy"].includes("compact");

/** Whether the broker runs and acts as the leader, whatever the controller says. */
export const serves = ({ state, claim }: ReplicaMoment): boolean => state === "up" && claim?.role === "leader";

/**
 * The replica whose high watermark counts. A leader that the controller has fenced goes on committing until it hears of
 * that, so it counts until a later leader has begun.
 */
function servingOf(replicas: readonly ReplicaMoment[], committed: LogShape | undefined): ReplicaMoment | undefined {
  const epochs = [committed, ...replicas].map((log) => log?.epochs.at(-1)?.epoch ?? 0);
  const terms = replicas.flatMap(({ claim }) => (claim?.role === "leader" ? claim.leaderEpoch : []));
  return replicas.find((one) => serves(one) && one.claim!.leaderEpoch >= Math.max(...epochs, ...terms));
}

export const highWatermarkOf = ({ replicas, committed }: PartitionMoment): number =>
  servingOf(replicas, committed)?.claim!.highWatermark ?? committed.leo;

export const ownHighWatermark = ({ claim, leo }: ReplicaMoment): number => Math.min(claim?.highWatermark ?? 0, leo);

/**
 * Works out which part of the log is committed. A new leader's high watermark may be stale, so what was committed
 * `before` stays committed, as far as the new leader has it.
 */
export function committedOf(replicas: readonly ReplicaMoment[], before?: LogShape): LogShape {
  const leader = servingOf(replicas, before);
  if (before && !leader) return before;
  const best = leader ?? replicas.reduce((a, b) => (ownHighWatermark(b) > ownHighWatermark(a) ? b : a));
  // Retention may have left the two logs no offset to compare. Even so, `before` never held a later epoch's records.
  const later = best.epochs.find(({ epoch }) => epoch > (before?.epochs.at(-1)?.epoch ?? Infinity));
  const shared = before ? Math.min(partingOffset(before, best), later?.startOffset ?? Infinity) : 0;
  const leo = Math.max(ownHighWatermark(best), shared);
  return { epochs: withPast(best.epochs, before?.epochs ?? []), logStartOffset: best.logStartOffset, leo };
}

export function differs(before: Moment | undefined, now: Moment): boolean {
  if (before?.nodes !== now.nodes || before.faults !== now.faults || before.groups !== now.groups) return true;
  const changed = ([name, partition]: [string, PartitionMoment]): boolean => before.partitions.get(name) !== partition;
  return before.partitions.size !== now.partitions.size || [...now.partitions].some(changed);
}

// Reads a range of offsets from every replica of a partition, for `tidemark logs` and for the reports of drills.
import type { MarkerType, TopicPartition } from "@tidemark/protocol";
import { recordsDiffer } from "./divergence.ts";
import { ReplicaFiles, type ReplicaSource } from "./replica-files.ts";
import { readLastStableOffset, readReplicaRecords, type ReplicaRecord } from "./replica-records.ts";

const FATES = { commit: "committed", abort: "aborted" } as const;

export interface ShownRecord {
  readonly offset: number;
  readonly leaderEpoch: number;
  readonly key: string | null;
  readonly value: string | null;
  /** A record of a transaction has `producerId` and `transaction`. A marker has `producerId` and `marker`. */
  readonly producerId?: number;
  readonly transaction?: "open" | "committed" | "aborted";
  readonly marker?: MarkerType;
}

interface ReplicaWindow {
  readonly broker: number;
  readonly logStartOffset: number;
  readonly leo: number;
  /**
   * The last stable offset as the files alone give it, as if every record in them were replicated. It is present only
   * if the window holds a transaction, or the last snapshot before the window has an open one.
   */
  readonly lastStableOffset?: number;
  readonly records: readonly ShownRecord[];
  /** Where reading stopped early, and why. */
  readonly damage?: string;
}

/** The offsets in [`from`, `to`) of one partition, as each replica's files hold them. */
export interface LogWindow extends TopicPartition {
  readonly from: number;
  readonly to: number;
  readonly replicas: readonly ReplicaWindow[];
  /** The offsets in the window at which replicas hold different records. */
  readonly diverged: readonly number[];
}

function show({ offset, leaderEpoch, key, value, producerId, marker, decidedBy }: ReplicaRecord): ShownRecord {
  if (marker) return { offset, leaderEpoch, key: null, value: null, producerId, marker };
  const shown = { offset, leaderEpoch, key: key?.toString() ?? null, value: value?.toString() ?? null };
  if (decidedBy === undefined) return shown;
  return { ...shown, producerId, transaction: typeof decidedBy === "object" ? FATES[decidedBy.type] : "open" };
}

/**
 * Reads at most `limit` offsets: the last ones, unless `from` is given. A log without transactions is read only inside
 * that window. With transactions, reading goes on to their markers, and from the newest snapshot to the end.
 */
export function readLogWindow(
  sources: readonly ReplicaSource[],
  { topic, partition }: TopicPartition,
  wanted: { readonly from?: number; readonly limit: number },
): LogWindow {
  const files = sources.map((source) => new ReplicaFiles(source, { topic, partition }));
  const leos = files.map((replica) => replica.leo());
  const end = Math.max(0, ...leos);
  const start = Math.min(end, ...files.map((replica) => replica.logStartOffset));
  const from = Math.max(start, wanted.from ?? end - wanted.limit);
  const to = Math.max(from, Math.min(end, from + wanted.limit));
  const held = files.map((replica) => new Map(readReplicaRecords(replica, from, to).map((one) => [one.offset, one])));
  const hasTransactions =
    held.some((records) => [...records.values()].some(({ producerId }) => producerId !== undefined)) ||
    files.some((replica) => replica.snapshotUpTo(from)?.transactions?.open.length);
  const stableOffsets = hasTransactions ? files.map((replica, at) => readLastStableOffset(replica, leos[at]!)) : [];
  const offsets = [...new Set(held.flatMap((records) => [...records.keys()]))].sort((a, b) => a - b);
  return {
    topic,
    partition,
    from,
    to,
    replicas: files.map(({ broker, logStartOffset, damage }, index) => ({
      broker,
      logStartOffset,
      leo: leos[index]!,
      lastStableOffset: stableOffsets[index],
      records: [...held[index]!.values()].map(show),
      damage: damage && `${damage.file} cannot be read from offset ${damage.offset}: ${damage.problem}`,
    })),
    diverged: offsets.filter((offset) => recordsDiffer(held.flatMap((records) => records.get(offset) ?? []))),
  };
}

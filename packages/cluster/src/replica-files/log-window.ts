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
  /** Only in a transaction: its producer, and either what became of the record or what kind of marker it is. */
  readonly producerId?: number;
  readonly transaction?: "open" | "committed" | "aborted";
  readonly marker?: MarkerType;
}

export interface ReplicaWindow {
  readonly broker: number;
  readonly logStartOffset: number;
  readonly leo: number;
  /** By the files alone, as if all in them were replicated. Only where there is a sign of transactions. */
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

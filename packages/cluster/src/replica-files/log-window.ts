import { decodeRecords, isControl, isTransactional, markerTypeOf } from "@tidemark/protocol";
import type { BatchHeader, MarkerType, StoredRecord, TopicPartition } from "@tidemark/protocol";
import { recordsDiffer } from "./divergence.ts";
import { ReplicaFiles, type ReplicaSource } from "./replica-files.ts";
import { readTransactionFates, type TransactionFate, type TransactionFates } from "./transaction-fates.ts";

export interface ShownRecord {
  readonly offset: number;
  readonly leaderEpoch: number;
  readonly key: string | null;
  readonly value: string | null;
  /** Only in a transaction: its producer, and either what became of the record or what kind of marker it is. */
  readonly producerId?: number;
  readonly transaction?: TransactionFate;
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

type Held = StoredRecord & { readonly batch: BatchHeader };

function recordsBetween(replica: ReplicaFiles, from: number, to: number): Map<number, Held> {
  const records = new Map<number, Held>();
  for (const { bytes, header } of replica.batches(from)) {
    if (header.baseOffset >= to) break;
    for (const record of decodeRecords(bytes, header)) {
      if (record.offset >= from && record.offset < to) records.set(record.offset, { ...record, batch: header });
    }
  }
  return records;
}

function show(record: Held, fates: TransactionFates | undefined): ShownRecord {
  const { offset, leaderEpoch, key, value, batch } = record;
  const shown = { offset, leaderEpoch, key: key?.toString() ?? null, value: value?.toString() ?? null };
  if (!isTransactional(batch)) return shown;
  const { producerId } = batch;
  if (isControl(batch)) return { ...shown, key: null, value: null, producerId, marker: markerTypeOf(record) };
  return { ...shown, producerId, transaction: fates!.of(batch) };
}

/**
 * Reads at most `limit` offsets: the last ones, unless `from` is given. The cost does not grow with the log, unless it
 * has transactions, whose markers may lie anywhere.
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
  const held = files.map((replica) => recordsBetween(replica, from, to));
  const hasTransactions =
    held.some((records) => [...records.values()].some(({ batch }) => isTransactional(batch))) ||
    files.some((replica) => replica.snapshotUpTo(from)?.transactions?.open.length);
  const fates = files.map((replica) => (hasTransactions ? readTransactionFates(replica, from) : undefined));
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
      lastStableOffset: fates[index]?.lastStableOffset,
      records: [...held[index]!.values()].map((record) => show(record, fates[index])),
      damage: damage && `${damage.file} cannot be read from offset ${damage.offset}: ${damage.problem}`,
    })),
    diverged: offsets.filter((offset) => recordsDiffer(held.flatMap((records) => records.get(offset) ?? []))),
  };
}

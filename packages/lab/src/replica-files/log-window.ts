import { decodeRecords, type StoredRecord, type TopicPartition } from "@tidemark/protocol";
import { recordsDiffer } from "./divergence.ts";
import { ReplicaFiles, type ReplicaSource } from "./replica-files.ts";

export interface ShownRecord {
  readonly offset: number;
  readonly leaderEpoch: number;
  readonly key: string | null;
  readonly value: string | null;
}

export interface ReplicaWindow {
  readonly broker: number;
  readonly logStartOffset: number;
  readonly leo: number;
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

function recordsBetween(replica: ReplicaFiles, from: number, to: number): Map<number, StoredRecord> {
  const records = new Map<number, StoredRecord>();
  for (const { bytes, header } of replica.batches(from)) {
    if (header.baseOffset >= to) break;
    for (const record of decodeRecords(bytes, header)) {
      if (record.offset >= from && record.offset < to) records.set(record.offset, record);
    }
  }
  return records;
}

function show({ offset, leaderEpoch, key, value }: StoredRecord): ShownRecord {
  return { offset, leaderEpoch, key: key?.toString() ?? null, value: value?.toString() ?? null };
}

/** Reads at most `limit` offsets: the last ones, unless `from` is given. The cost does not grow with the log. */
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
      records: [...held[index]!.values()].map(show),
      damage: damage && `${damage.file} cannot be read from offset ${damage.offset}: ${damage.problem}`,
    })),
    diverged: offsets.filter((offset) => recordsDiffer(held.flatMap((records) => records.get(offset) ?? []))),
  };
}

import { LeaderEpochCache } from "./leader-epoch-cache.ts";
import { ProducerState } from "./producer-state.ts";
import { DamagedLogError, type Segment } from "./segment.ts";
import type { Snapshot, Snapshots } from "./snapshots.ts";
import { TransactionIndex } from "./transaction-index.ts";

export interface Recovery {
  readonly segments: Segment[];
  readonly epochs: LeaderEpochCache;
  readonly producers: ProducerState;
  readonly scannedBytes: number;
  readonly droppedBytes: number;
  /** Set if the cut fell inside flushed data, where no crash can explain it. */
  readonly damage?: DamagedLogError;
}

/**
 * Works out a log's state from its files, at start-up and after a truncation. It reads only what no snapshot covers,
 * cuts at the first torn or corrupt batch, and deletes the segments after it. Each segment ends where the next begins,
 * even in a compacted log, so one that falls short has lost records.
 */
export function recover(found: readonly Segment[], snapshots: Snapshots, producerCutoff: number): Recovery {
  const { recoveryPoint } = snapshots;
  const totalBytes = (segments: readonly Segment[]): number => segments.reduce((sum, s) => sum + s.file.size(), 0);
  let bytesBefore = totalBytes(found);
  const unread = [...found];
  const transactions = new TransactionIndex();
  const restore = (snapshot: Snapshot | undefined): Pick<Recovery, "epochs" | "producers"> => {
    if (snapshot?.transactions) transactions.restore(snapshot.transactions);
    const producers = new ProducerState(snapshot?.producers, transactions);
    // As in Kafka, a producer that has expired does not return from a snapshot, though it does from batches read again.
    producers.expire(producerCutoff);
    return { epochs: new LeaderEpochCache(snapshot?.epochs), producers };
  };

  // The snapshot of the last deleted segment remembers the producers whose records retention has taken.
  let state = restore(snapshots.newest(found[0]!.baseOffset - 1, found[0]!.baseOffset));
  let scannedBytes = 0;
  let problem: string | undefined;
  const segments: Segment[] = [];
  for (let segment; (segment = unread.shift());) {
    const snapshot = snapshotOf(segment, unread[0]?.baseOffset ?? Infinity, snapshots);
    if (snapshot) state = restore(snapshot);
    const scanner = segment.resumeFrom(snapshot?.segment);
    for (const batch of scanner) {
      const { header } = batch;
      segment.note(header);
      state.epochs.assign(header.leaderEpoch, header.baseOffset);
      state.producers.remember(batch);
      scannedBytes += header.size;
    }
    segments.push(segment);
    problem = scanner.damage?.problem;
    if (scanner.damage) segment.file.truncate(scanner.damage.position);
    segment.close();
    const { endOffset } = segment.summary;
    const next = unread.findIndex((one) => one.baseOffset === endOffset);
    if (next === -1) break;
    // A compacted segment covers those that it replaces. They are still here if a crash came before their deletion.
    const replaced = unread.splice(0, next);
    bytesBefore -= totalBytes(replaced);
    for (const one of replaced) one.delete();
  }

  const last = segments.at(-1)!;
  const { endOffset: offset, size: position } = last.summary;
  snapshots.discard((endOffset) => endOffset > offset);
  for (const segment of unread.reverse()) segment.delete();
  const damage =
    offset < recoveryPoint
      ? new DamagedLogError(last.path, { offset, position, problem: problem ?? "flushed records are missing" })
      : undefined;
  return { segments, ...state, scannedBytes, droppedBytes: bytesBefore - totalBytes(segments), damage };
}

function snapshotOf(segment: Segment, upTo: number, snapshots: Snapshots): Snapshot | undefined {
  const snapshot = snapshots.newest(segment.baseOffset, upTo);
  if (snapshot === undefined) return undefined;
  const { baseOffset, size, endOffset } = snapshot.segment;
  const fits = baseOffset === segment.baseOffset && size <= segment.file.size();
  return fits ? snapshot : snapshotOf(segment, endOffset - 1, snapshots);
}

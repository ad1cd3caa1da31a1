import { LeaderEpochCache } from "./leader-epoch-cache.ts";
import { ProducerState } from "./producer-state.ts";
import { DamagedLogError, type Segment } from "./segment.ts";
import type { Snapshot, Snapshots } from "./snapshots.ts";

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
 * cuts at the first torn or corrupt batch, and deletes the segments after it: a log has no holes.
 */
export function recover(found: readonly Segment[], snapshots: Snapshots): Recovery {
  const { recoveryPoint } = snapshots;
  const totalBytes = (segments: readonly Segment[]): number => segments.reduce((sum, s) => sum + s.file.size(), 0);
  const bytesBefore = totalBytes(found);
  const restore = (snapshot: Snapshot | undefined): Pick<Recovery, "epochs" | "producers"> => ({
    epochs: new LeaderEpochCache(snapshot?.epochs),
    producers: new ProducerState(snapshot?.producers),
  });

  // The snapshot of the last deleted segment remembers the producers whose records retention has taken.
  let state = restore(snapshots.newest(found[0]!.baseOffset - 1, found[0]!.baseOffset));
  let scannedBytes = 0;
  let problem: string | undefined;
  const segments: Segment[] = [];
  for (const [index, segment] of found.entries()) {
    const nextBaseOffset = found[index + 1]?.baseOffset;
    const snapshot = snapshotOf(segment, nextBaseOffset ?? Infinity, snapshots);
    if (snapshot) state = restore(snapshot);
    const unread = segment.resumeFrom(snapshot?.segment);
    for (const { header } of unread) {
      segment.note(header);
      state.epochs.assign(header.leaderEpoch, header.baseOffset);
      state.producers.remember(header);
      scannedBytes += header.size;
    }
    segments.push(segment);
    problem = unread.damage?.problem;
    if (unread.damage) segment.file.truncate(unread.damage.position);
    segment.close();
    if (segment.summary.endOffset !== nextBaseOffset) break;
  }

  const last = segments.at(-1)!;
  const { endOffset: offset, size: position } = last.summary;
  snapshots.discard((endOffset) => endOffset > offset);
  for (const segment of found.slice(segments.length).reverse()) segment.delete();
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

import type { LogState } from "./log-state.ts";
import { DamagedLogError, type Segment } from "./segment.ts";
import type { Snapshot, Snapshots } from "./snapshots.ts";

export interface Recovery {
  /** The segments that are left. */
  readonly segments: Segment[];
  readonly scannedBytes: number;
  readonly droppedBytes: number;
  /** This is set if the cut fell inside flushed data, where no crash can explain it. */
  readonly damage?: DamagedLogError;
}

const totalBytes = (segments: readonly Segment[]): number => segments.reduce((sum, { file }) => sum + file.size(), 0);

/**
 * Fills an empty `state` from a log's files, at start-up and after a truncation. It reads only what no snapshot covers,
 * cuts the log at the first torn or corrupt batch, and deletes the segments after the cut. Each segment must end where
 * the next begins, so a segment that falls short has lost records, and the log ends there.
 */
export function recover(
  found: readonly Segment[],
  snapshots: Snapshots,
  state: LogState,
  producerCutoff: number,
): Recovery {
  const { recoveryPoint } = snapshots;
  let bytesBefore = totalBytes(found);
  const unread = [...found];

  // The snapshot of the last deleted segment remembers the producers whose records retention has taken.
  const beforeStart = snapshots.endingAt(found[0]!.baseOffset);
  if (beforeStart) state.restore(beforeStart, producerCutoff);
  let scannedBytes = 0;
  let problem: string | undefined;
  const segments: Segment[] = [];
  for (let segment; (segment = unread.shift());) {
    const snapshot = snapshotOf(segment, unread[0]?.baseOffset ?? Infinity, snapshots);
    if (snapshot) state.restore(snapshot, producerCutoff);
    const scanner = segment.resumeFrom(snapshot?.segment);
    for (const batch of scanner) {
      segment.note(batch.header);
      state.note(batch);
      scannedBytes += batch.header.size;
    }
    segments.push(segment);
    problem = scanner.damage?.problem;
    if (scanner.damage) segment.file.truncate(scanner.damage.position);
    segment.close();
    const { endOffset } = segment.summary;
    const next = unread.findIndex((one) => one.baseOffset === endOffset);
    if (next === -1) break;
    // Segments that lie inside this one are leftovers: it replaced them, and a crash came before they were deleted.
    const leftovers = unread.splice(0, next);
    bytesBefore -= totalBytes(leftovers);
    for (const leftover of leftovers) leftover.delete();
  }

  const last = segments.at(-1)!;
  const { endOffset: offset, size: position } = last.summary;
  snapshots.discard((endOffset) => endOffset > offset);
  for (const segment of unread.reverse()) segment.delete();
  const damage =
    offset < recoveryPoint
      ? new DamagedLogError(last.path, { offset, position, problem: problem ?? "flushed records are missing" })
      : undefined;
  return { segments, scannedBytes, droppedBytes: bytesBefore - totalBytes(segments), damage };
}

/** The newest snapshot that was taken in `segment` and that describes no more bytes than its file holds. */
function snapshotOf(segment: Segment, upTo: number, snapshots: Snapshots): Snapshot | undefined {
  const snapshot = snapshots.newest(segment.baseOffset, upTo);
  if (snapshot === undefined) return undefined;
  const { baseOffset, size, endOffset } = snapshot.segment;
  const fits = baseOffset === segment.baseOffset && size <= segment.file.size();
  return fits ? snapshot : snapshotOf(segment, endOffset - 1, snapshots);
}

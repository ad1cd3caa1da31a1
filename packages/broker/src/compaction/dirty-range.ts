import { isCompacted } from "../log/cleanup-policy.ts";
import type { Log } from "../log/log.ts";
import { latestTimeOf, type SegmentSummary } from "../log/segment.ts";

/**
 * The records that compaction may look at, and has not yet.
 *
 *   |  clean: no key twice  |  dirty  |  undecided, too young, or active  |
 *                           from      to
 */
export interface DirtyRange {
  readonly from: number;
  readonly to: number;
  /** Of the bytes below `to`. */
  readonly share: number;
}

const bytesOf = (segments: readonly SegmentSummary[]): number => segments.reduce((sum, { size }) => sum + size, 0);

/** Undefined unless the log is due for compaction. */
export function dueRange(log: Log, now: number): DirtyRange | undefined {
  const { config } = log;
  if (!isCompacted(config)) return undefined;
  const rolled = log.files.segments.slice(0, -1).map(({ summary }) => summary);
  const firstDirty = rolled.findIndex(({ compactedTo, endOffset }) => compactedTo !== endOffset);
  if (firstDirty === -1) return undefined;

  const { "min.compaction.lag.ms": minLagMs, "max.compaction.lag.ms": maxLagMs } = config;
  const dirty: SegmentSummary[] = [];
  for (const segment of rolled.slice(firstDirty)) {
    // An uncommitted record must replace nothing: it may yet be truncated, and the key would be left with no value.
    // Nor may one whose transaction can still be aborted.
    if (segment.endOffset > log.lastStableOffset) break;
    if (minLagMs > 0 && now - latestTimeOf(segment) < minLagMs) break;
    dirty.push(segment);
  }
  if (dirty.length === 0) return undefined;

  const share = bytesOf(dirty) / bytesOf(rolled.slice(0, firstDirty + dirty.length));
  const isOverdue = ({ firstTimestamp, firstWriteTime }: SegmentSummary): boolean =>
    now - (firstTimestamp >= 0 ? firstTimestamp : firstWriteTime) > maxLagMs;
  if (share <= config["min.cleanable.dirty.ratio"] && !dirty.some(isOverdue)) return undefined;
  return { from: dirty[0]!.compactedTo ?? dirty[0]!.baseOffset, to: dirty.at(-1)!.endOffset, share };
}

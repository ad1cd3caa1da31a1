import { isCompacted } from "../log/cleanup-policy.ts";
import type { Log } from "../log/log.ts";
import { latestTimeOf, type SegmentSummary } from "../log/segment.ts";

/**
 * The records that compaction may look at, and has not yet seen.
 *
 *   |  clean: no key twice  |  dirty  |  undecided, too young, or active  |
 *                           from      to
 */
export interface DirtyRange {
  readonly from: number;
  readonly to: number;
  /** The dirty range's share of all the bytes below `to`, from 0 to 1. */
  readonly share: number;
}

const bytesOf = (segments: readonly SegmentSummary[]): number => segments.reduce((sum, { size }) => sum + size, 0);

/** Returns the log's dirty range if the log is due for compaction, and otherwise undefined. */
export function dueRange(log: Log, now: number): DirtyRange | undefined {
  const { config } = log;
  if (!isCompacted(config)) return undefined;
  const rolled = log.files.segments.slice(0, -1).map(({ summary }) => summary);
  const firstDirty = rolled.findIndex(({ compactedTo, endOffset }) => compactedTo !== endOffset);
  if (firstDirty === -1) return undefined;

  const { "min.compaction.lag.ms": minLagMs, "max.compaction.lag.ms": maxLagMs } = config;
  const dirty: SegmentSummary[] = [];
  for (const segment of rolled.slice(firstDirty)) {
    // An uncommitted record must not replace an earlier one: it may yet be truncated, which would leave its key with no
    // value. The same goes for a record whose transaction can still be aborted.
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

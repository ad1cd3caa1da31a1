import type { EpochEndOffset } from "../log/leader-epoch-cache.ts";
import type { Log } from "../log/log.ts";

/**
 * Returns the offset at which a follower cuts its log. `leaders` says where the follower's last epoch ends on the
 * leader.
 *
 * Comparing end offsets is not enough: both logs reach offset 4, yet they differ from offset 3 on. In the pictures a
 * letter is a record, and the digit after it is its leader epoch.
 *   leader    a0 b0 c0 x1 y1
 *   follower  a0 b0 c0 d0
 */
export function divergenceOffset(log: Log, leaders: EpochEndOffset): number {
  const ours = log.epochs.endOffsetFor(leaders.epoch, log.endOffset);
  if (ours === undefined) return Math.min(leaders.endOffset, log.endOffset);
  // The leader named an epoch that we never saw, so each log has epochs that the other lacks. Drop ours and ask
  // again: it may take several rounds to reach one that both have.
  //   leader    a0 x1 z3
  //   follower  a0 b0 y2
  if (ours.epoch < leaders.epoch) return ours.endOffset;
  return Math.min(ours.endOffset, leaders.endOffset);
}

export interface EpochEntry {
  readonly epoch: number;
  readonly startOffset: number;
}

export interface EpochEndOffset {
  readonly epoch: number;
  readonly endOffset: number;
}

export const NO_EPOCH = -1;

/**
 * Remembers where each leader epoch starts in one log. An epoch has one leader, which only appends, so two logs that
 * have the same epoch at the same offset agree up to that offset. Comparing their lists of epochs therefore shows where
 * two logs diverge.
 */
export class LeaderEpochCache {
  constructor(private starts: readonly EpochEntry[] = []) {}

  /** From one entry to the next, both the epoch and the start offset rise. */
  get entries(): readonly EpochEntry[] {
    return this.starts;
  }

  get latestEpoch(): number {
    return this.entries.at(-1)?.epoch ?? NO_EPOCH;
  }

  /**
   * Notes that `epoch` holds the offset `startOffset`. It is called on becoming leader, and for each appended batch.
   */
  assign(epoch: number, startOffset: number): void {
    const latest = this.entries.at(-1);
    if (latest?.epoch === epoch && latest.startOffset <= startOffset) return;
    const earlier = this.entries.filter((entry) => entry.epoch < epoch && entry.startOffset < startOffset);
    this.starts = [...earlier, { epoch, startOffset }];
  }

  /**
   * Finds this log's greatest epoch that is not above `epoch`, and the offset at which it ends. Undefined if `epoch` is
   * later than every epoch that this log knows.
   */
  endOffsetFor(epoch: number, logEndOffset: number): EpochEndOffset | undefined {
    if (epoch === NO_EPOCH) return undefined;
    if (epoch === this.latestEpoch) return { epoch, endOffset: logEndOffset };
    const next = this.entries.findIndex((entry) => entry.epoch > epoch);
    if (next === -1) return undefined;
    return { epoch: this.entries[next - 1]?.epoch ?? epoch, endOffset: this.entries[next]!.startOffset };
  }

  epochAt(offset: number): number {
    return this.entries.findLast((entry) => entry.startOffset <= offset)?.epoch ?? NO_EPOCH;
  }

  truncateFromEnd(logEndOffset: number): void {
    this.starts = this.entries.filter((entry) => entry.startOffset < logEndOffset);
  }

  truncateFromStart(logStartOffset: number): void {
    const epoch = this.epochAt(logStartOffset);
    if (epoch === NO_EPOCH) return;
    const later = this.entries.filter((entry) => entry.startOffset > logStartOffset);
    this.starts = [{ epoch, startOffset: logStartOffset }, ...later];
  }
}

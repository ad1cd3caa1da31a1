interface Attempts {
  waiting: number;
  /** Since when writes have been tried and none has succeeded. */
  since: number | undefined;
}

/** Finds the longest time in which writes to one partition were tried and none succeeded. */
export class Outages {
  longestMs = 0;
  private readonly partitions: Attempts[] = [];

  tried(partition: number, now: number): void {
    const attempts = (this.partitions[partition] ??= { waiting: 0, since: undefined });
    attempts.waiting++;
    attempts.since ??= now;
  }

  ended(partition: number, now: number, succeeded: boolean): void {
    const attempts = this.partitions[partition]!;
    attempts.waiting--;
    this.longestMs = Math.max(this.longestMs, now - attempts.since!);
    if (succeeded) attempts.since = attempts.waiting > 0 ? now : undefined;
  }
}

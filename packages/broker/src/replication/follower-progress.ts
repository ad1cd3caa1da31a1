import { NO_BROKER_EPOCH } from "@tidemark/metadata";

export const UNKNOWN_OFFSET = -1;

/** What a leader knows of one follower. It learns all of it from the follower's fetches. */
export class FollowerProgress {
  /** Unknown until its first fetch in this leader epoch. Until then an ISR member keeps the high watermark in place. */
  leo = UNKNOWN_OFFSET;
  /** The run of the follower's process that reported `leo`. A later run may have lost records. */
  brokerEpoch = NO_BROKER_EPOCH;
  /** Only DeleteRecords waits for this. */
  logStartOffset = UNKNOWN_OFFSET;
  private lastFetchTime: number;
  private leaderLeoAtLastFetch: number;

  constructor(
    readonly id: number,
    public lastCaughtUpTime: number,
    leaderLeo: number,
  ) {
    this.lastFetchTime = lastCaughtUpTime;
    this.leaderLeoAtLastFetch = leaderLeo;
  }

  /** To ask for an offset is to acknowledge everything before it. */
  recordFetch(fetchOffset: number, brokerEpoch: number, leaderLeo: number, now: number): void {
    // Under steady traffic a follower is never at the very end. Having all that there was last time is enough.
    if (fetchOffset >= leaderLeo) this.lastCaughtUpTime = now;
    else if (fetchOffset >= this.leaderLeoAtLastFetch) {
      this.lastCaughtUpTime = Math.max(this.lastCaughtUpTime, this.lastFetchTime);
    }
    this.leo = fetchOffset;
    this.brokerEpoch = brokerEpoch;
    this.lastFetchTime = now;
    this.leaderLeoAtLastFetch = leaderLeo;
  }

  /** Counts a fetch at `time` that left this partition out because neither log had moved. */
  repeatLastFetch(time: number): void {
    if (time > this.lastFetchTime) this.recordFetch(this.leo, this.brokerEpoch, this.leaderLeoAtLastFetch, time);
  }

  /** On an idle partition even a dead follower is caught up; only the controller's fencing removes it. */
  isCaughtUp(leaderLeo: number, now: number, maxLagMs: number): boolean {
    return this.leo === leaderLeo || now - this.lastCaughtUpTime <= maxLagMs;
  }
}

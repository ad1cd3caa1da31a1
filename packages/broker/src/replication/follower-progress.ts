import { NO_BROKER_EPOCH } from "@tidemark/metadata";

export const UNKNOWN_OFFSET = -1;

/** What a leader knows of one follower. It learns all of it from the follower's fetches. */
export class FollowerProgress {
  /**
   * The follower's log end offset. It is unknown until the follower's first fetch in this leader epoch, and until then
   * a follower in the ISR keeps the high watermark from moving.
   */
  leo = UNKNOWN_OFFSET;
  /** The broker epoch of the process that reported `leo`. A later process of that broker may have lost records. */
  brokerEpoch = NO_BROKER_EPOCH;
  /** The follower's log start. DeleteRecords waits for it, and replication does not use it. */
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

  /** A follower that asks for an offset thereby says that it holds every record before that offset. */
  recordFetch(fetchOffset: number, brokerEpoch: number, leaderLeo: number, now: number): void {
    // Under steady writes a follower is never at the very end of the leader's log. If it has all that the leader had at
    // its previous fetch, it counts as caught up as of that fetch.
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

  /**
   * On an idle partition even a dead follower counts as caught up. It leaves the ISR only when the controller fences
   * it.
   */
  isCaughtUp(leaderLeo: number, now: number, maxLagMs: number): boolean {
    return this.leo === leaderLeo || now - this.lastCaughtUpTime <= maxLagMs;
  }
}

import type { ConsumerEvent, ConsumerRecord, OffsetReset } from "@tidemark/client";
import { Column } from "../column.ts";

/** A stretch in which one member read one partition in order. Each assignment and each jump begins a new period. */
export interface ReadingPeriod {
  readonly member: string;
  readonly partition: number;
  /** How often the topic had been deleted and created again when the period began. */
  readonly life: number;
  /** The period's index in `GroupReads.periods`. */
  readonly index: number;
  readonly time: number;
  /** The offset at which the member began to read. */
  offset: number;
  /** What put the member at `offset`. With "earlier-topic", it kept its position while the topic was created again. */
  readonly start: "commit" | "truncation" | "earlier-topic" | MemberReset;
  /** The last commit in the partition that a coordinator had acknowledged when the period began. */
  readonly acknowledged: { readonly offset: number; readonly time: number } | undefined;
  /** The offset after the last record that the member has been handed. */
  position: number;
  endedBy?: "crash" | "leave" | "rebalance";
}

export interface MemberReset extends Pick<OffsetReset, "policy" | "from" | "leaderEpoch"> {
  /** The log start offset of the leader that the member asked, at the time of the reset. */
  logStartOffset: number;
}

/** The second time that the group read a record. `first` and `second` are the periods of the two reads. */
export interface SecondRead {
  readonly token: number;
  readonly offset: number;
  readonly first: ReadingPeriod;
  readonly second: ReadingPeriod;
  /** How many periods had begun before the first reading. */
  readonly periodsBefore: number;
  /** False if the producer had stored the record twice, and the two readings were of different copies. */
  readonly isSameCopy: boolean;
}

type ReadPosition = Pick<ConsumerRecord, "partition" | "offset" | "leaderEpoch" | "timestamp">;

/** Keeps track of which tokens a consumer group has read, and of every move of its members to another offset. */
export class GroupReads {
  /** How many records the group has read, repeats included. */
  total = 0;
  /**
   * Like `total`, but each record counts at most twice. A member that is too slow for its polls can read the same
   * records for ever, and that is no progress.
   */
  progress = 0;
  /**
   * True under read_committed. The records behind an open transaction are then held back, and do not count as skipped.
   */
  stopsAtOpen = false;
  /** How many partitions the members have given up in rebalances. */
  revoked = 0;
  /** The longest time for which a partition had no reader after it was given up. */
  stoppedMs = 0;
  readonly periods: ReadingPeriod[] = [];
  readonly repeats: SecondRead[] = [];
  /**
   * The records that a member had polled but not yet processed when it ended, by token. `wasCommitted` says whether a
   * commit lay past the record by then.
   */
  readonly abandoned = new Map<number, { readonly member: string; readonly wasCommitted: boolean }>();
  /** How often each token has been read: 0, 1, or 2 for twice or more. */
  private readonly times = new Column(Uint8Array);
  /** The facts about each token's first read. */
  private readonly first = { period: column(), periodsBefore: column(), offset: column(), leaderEpoch: column() };
  /** The leader epoch of the record last read at each partition and offset, plus one, so that zero means "not read". */
  private epochs: Column[] = [];
  /** The periods that have not ended, by partition and then by member. */
  private readonly current: Map<string, ReadingPeriod>[] = [];
  private acknowledged: ReadingPeriod["acknowledged"][] = [];
  private readonly stoppedAt: (number | undefined)[] = [];

  /** `currentLife` tells how often the topic has been deleted so far. */
  constructor(
    readonly group: string,
    private readonly currentLife: () => number,
  ) {}

  /** Notes a commit, an assignment or a revocation that a member's consumer reports. For a reset, call `begin`. */
  hear(member: string, event: Exclude<ConsumerEvent, OffsetReset>, time: number): void {
    for (const one of event.partitions) {
      const { partition } = one;
      if ("offset" in one) this.acknowledged[partition] = { offset: one.offset as number, time };
      else if ("committed" in one) {
        this.stoppedMs = Math.max(this.stoppedMs, Math.round(time - (this.stoppedAt[partition] ?? time)));
        this.stoppedAt[partition] = undefined;
        if (one.committed !== null) this.begin(member, partition, one.committed as number, "commit", time);
      } else {
        this.revoked++;
        this.endIn(partition, member, "rebalance");
        if (!this.current[partition]?.size) this.stoppedAt[partition] ??= time;
      }
    }
  }

  begin(member: string, partition: number, offset: number, start: ReadingPeriod["start"], time: number): void {
    const { periods } = this;
    const acknowledged = this.acknowledged[partition];
    const period = {
      member,
      partition,
      life: this.currentLife(),
      index: periods.length,
      time,
      offset,
      start,
      acknowledged,
      position: offset,
    };
    periods.push(period);
    (this.current[partition] ??= new Map()).set(member, period);
  }

  /**
   * Notes that a poll has returned a record, and returns the period to which the record belongs. The member may be in a
   * later period by the time that it has processed the record.
   */
  hand(member: string, { partition, offset, timestamp }: ReadPosition): ReadingPeriod {
    let period = this.current[partition]!.get(member)!;
    // A consumer may still hand out what it had fetched from a deleted topic, and enters the new one only after that.
    while (period.start === "earlier-topic" && timestamp <= period.time) {
      period.offset = period.position = offset + 1;
      period = this.periods
        .slice(0, period.index)
        .findLast((one) => one.member === member && one.partition === partition)!;
    }
    period.position = offset + 1;
    return period;
  }

  /** Notes that a member has processed a record. `token` is undefined for a record of another writer. */
  note(period: ReadingPeriod, token: number | undefined, { partition, offset, leaderEpoch }: ReadPosition): void {
    this.total++;
    if (this.isCurrent(period)) (this.epochs[partition] ??= column()).set(offset, leaderEpoch + 1);
    if (token === undefined) return;
    const [first, times] = [this.first, this.times.get(token)];
    this.times.set(token, Math.min(times + 1, 2));
    if (times < 2) this.progress++;
    if (times === 0) {
      first.period.set(token, period.index);
      first.periodsBefore.set(token, this.periods.length);
      first.offset.set(token, offset);
      first.leaderEpoch.set(token, leaderEpoch);
    } else if (times === 1) {
      const isSameCopy = first.offset.get(token) === offset && first.leaderEpoch.get(token) === leaderEpoch;
      const [earlier, periodsBefore] = [this.periods[first.period.get(token)]!, first.periodsBefore.get(token)];
      this.repeats.push({ token, offset, first: earlier, second: period, periodsBefore, isSameCopy });
    }
  }

  /** Notes that a member ended before it processed a record that a poll had returned. */
  abandon(period: ReadingPeriod, token: number | undefined, { partition, offset }: ReadPosition): void {
    const wasCommitted = this.isCurrent(period) && (this.acknowledged[partition]?.offset ?? 0) > offset;
    if (token !== undefined) this.abandoned.set(token, { member: period.member, wasCommitted });
  }

  end(member: string, how: "crash" | "leave"): void {
    this.current.forEach((_, partition) => this.endIn(partition, member, how));
  }

  /** Deleting a topic deletes the group's commits in it, but the members keep their positions. */
  topicDeleted(time: number): void {
    [this.epochs, this.acknowledged] = [[], []];
    for (const { member, partition, position } of this.current.flatMap((periods) => [...periods.values()])) {
      this.begin(member, partition, position, "earlier-topic", time);
    }
  }

  /** False if the period's records come from a topic that has been deleted since. */
  isCurrent({ life }: ReadingPeriod): boolean {
    return life === this.currentLife();
  }

  has(token: number): boolean {
    return this.times.get(token) > 0;
  }

  /** The leader epoch of the record that the group last read at this offset, if it read one. */
  epochAt(partition: number, offset: number): number | undefined {
    const stored = this.epochs[partition]?.get(offset) ?? 0;
    return stored === 0 ? undefined : stored - 1;
  }

  /** Whether the leader of this epoch has sent a member straight to `end`. */
  isResetTo(partition: number, end: number, leaderEpoch: number): boolean {
    return [...(this.current[partition]?.values() ?? [])].some(
      ({ start, offset }) => typeof start === "object" && start.leaderEpoch === leaderEpoch && offset === end,
    );
  }

  private endIn(partition: number, member: string, how: ReadingPeriod["endedBy"]): void {
    const period = this.current[partition]?.get(member);
    if (period) period.endedBy = how;
    this.current[partition]?.delete(member);
  }
}

function column(): Column {
  return new Column(Uint32Array);
}

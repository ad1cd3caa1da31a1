import type { ConsumerEvent, ConsumerRecord, OffsetReset } from "@tidemark/client";
import { Column } from "../column.ts";

/** One member's reading of one partition, from where it began or jumped to. */
export interface ReadingPeriod {
  readonly member: string;
  readonly partition: number;
  /** How often the topic had been deleted and made again by then. */
  readonly life: number;
  /** Its place among all the periods of the group. */
  readonly index: number;
  readonly time: number;
  offset: number;
  /** What put the member at `offset`. "earlier-topic": it stayed where it was while the topic was made again. */
  readonly start: "commit" | "truncation" | "earlier-topic" | MemberReset;
  /** The last commit in the partition that a coordinator had acknowledged by then. */
  readonly acknowledged: { readonly offset: number; readonly time: number } | undefined;
  /** The offset after the last record that the member has been handed. */
  position: number;
  endedBy?: "crash" | "leave" | "rebalance";
}

export interface MemberReset extends Pick<OffsetReset, "policy" | "from" | "leaderEpoch"> {
  /** That of the leader which the member asked, at the time. */
  logStartOffset: number;
}

/** A record's second reading. */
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

/** What a consumer group has read, by the writer's tokens, and all that moved its members in the log. */
export class GroupReads {
  /** Repeats included. */
  total = 0;
  /** Each record counts at most twice, since a member that is too slow for its polls can read the same ones for ever. */
  progress = 0;
  /** With read_committed, what lies behind an open transaction is held back, and not skipped. */
  stopsAtOpen = false;
  /** Partitions that members gave up in rebalances, and the longest that one of them then had no reader. */
  revoked = 0;
  stoppedMs = 0;
  readonly periods: ReadingPeriod[] = [];
  readonly repeats: SecondRead[] = [];
  /** By token, the member that ended with the record in hand, and whether a commit lay past it by then. */
  readonly abandoned = new Map<number, { readonly member: string; readonly wasCommitted: boolean }>();
  private readonly times = new Column(Uint8Array);
  /** By token, the facts of its first reading. */
  private readonly first = { period: column(), periodsBefore: column(), offset: column(), leaderEpoch: column() };
  /** By partition and offset: one more than the epoch of the record last read there. */
  private epochs: Column[] = [];
  /** By partition, and then by member. */
  private readonly current: Map<string, ReadingPeriod>[] = [];
  private acknowledged: ReadingPeriod["acknowledged"][] = [];
  private readonly stoppedAt: (number | undefined)[] = [];

  /** `currentLife` tells how often the topic has been deleted so far. */
  constructor(
    readonly group: string,
    private readonly currentLife: () => number,
  ) {}

  /** Takes in what a member's consumer tells. A reset comes by `reset`, with the start of the log. */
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

  /** Returns the period to which the record belongs. The member may be in another by the time that it has read it. */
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

  note(period: ReadingPeriod, token: number | undefined, { partition, offset, leaderEpoch }: ReadPosition): void {
    this.total++;
    if (period.life === this.currentLife()) (this.epochs[partition] ??= column()).set(offset, leaderEpoch + 1);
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

  /** The member has ended before it got to a record that it had been handed. */
  abandon({ member, life }: ReadingPeriod, token: number | undefined, { partition, offset }: ReadPosition): void {
    const wasCommitted = life === this.currentLife() && (this.acknowledged[partition]?.offset ?? 0) > offset;
    if (token !== undefined) this.abandoned.set(token, { member, wasCommitted });
  }

  end(member: string, how: "crash" | "leave"): void {
    this.current.forEach((_, partition) => this.endIn(partition, member, how));
  }

  /** The group's commits go with a topic. Its members' positions do not. */
  topicDeleted(time: number): void {
    [this.epochs, this.acknowledged] = [[], []];
    for (const { member, partition, position } of this.current.flatMap((periods) => [...periods.values()])) {
      this.begin(member, partition, position, "earlier-topic", time);
    }
  }

  has(token: number): boolean {
    return this.times.get(token) > 0;
  }

  /** The leader epoch of what the group last read at this place, if it read anything. */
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

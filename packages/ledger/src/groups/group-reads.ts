import type { ConsumerEvent, ConsumerRecord, OffsetReset } from "@tidemark/client";
import { Column } from "../column.ts";

/** One member's reading of one partition, from where it began or jumped to. */
export interface Stint {
  readonly member: string;
  readonly partition: number;
  /** How often the topic had been deleted and made again by then. */
  readonly life: number;
  /** Its place among all the stints of the group. */
  readonly index: number;
  readonly time: number;
  offset: number;
  /** What put the member at `offset`. "earlier-topic": it stayed where it was while the topic was made again. */
  readonly start: "commit" | "truncation" | "earlier-topic" | Reset;
  /** The last commit in the partition that a coordinator had acknowledged by then. */
  readonly acknowledged: { readonly offset: number; readonly time: number } | undefined;
  /** The offset after the last record that the member has been handed. */
  position: number;
  endedBy?: "crash" | "leave" | "rebalance";
}

export interface Reset extends Pick<OffsetReset, "policy" | "from" | "leaderEpoch"> {
  /** That of the leader which the member asked, at the time. */
  logStartOffset: number;
}

/** A record's second reading. */
export interface Repeat {
  readonly token: number;
  readonly offset: number;
  readonly first: Stint;
  readonly second: Stint;
  /** How many stints had begun before the first reading. */
  readonly stintsBefore: number;
  /** False if the producer had stored the record twice, and the two readings were of different copies. */
  readonly isSameCopy: boolean;
}

type Read = Pick<ConsumerRecord, "partition" | "offset" | "leaderEpoch" | "timestamp">;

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
  readonly stints: Stint[] = [];
  readonly repeats: Repeat[] = [];
  /** By token, the member that ended with the record in hand, and whether a commit lay past it by then. */
  readonly abandoned = new Map<number, { readonly member: string; readonly wasCommitted: boolean }>();
  private readonly times = new Column(Uint8Array);
  /** By token, the facts of its first reading. */
  private readonly first = { stint: column(), stintsBefore: column(), offset: column(), leaderEpoch: column() };
  /** By partition and offset: one more than the epoch of the record last read there. */
  private epochs: Column[] = [];
  /** By partition, and then by member. */
  private readonly current: Map<string, Stint>[] = [];
  private acknowledged: Stint["acknowledged"][] = [];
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

  begin(member: string, partition: number, offset: number, start: Stint["start"], time: number): void {
    const { stints } = this;
    const acknowledged = this.acknowledged[partition];
    const stint = {
      member,
      partition,
      life: this.currentLife(),
      index: stints.length,
      time,
      offset,
      start,
      acknowledged,
      position: offset,
    };
    stints.push(stint);
    (this.current[partition] ??= new Map()).set(member, stint);
  }

  /** Returns the stint to which the record belongs. The member may be in another by the time that it has read it. */
  hand(member: string, { partition, offset, timestamp }: Read): Stint {
    let stint = this.current[partition]!.get(member)!;
    // A consumer may still hand out what it had fetched from a deleted topic, and enters the new one only after that.
    while (stint.start === "earlier-topic" && timestamp <= stint.time) {
      stint.offset = stint.position = offset + 1;
      stint = this.stints
        .slice(0, stint.index)
        .findLast((one) => one.member === member && one.partition === partition)!;
    }
    stint.position = offset + 1;
    return stint;
  }

  note(stint: Stint, token: number | undefined, { partition, offset, leaderEpoch }: Read): void {
    this.total++;
    if (stint.life === this.currentLife()) (this.epochs[partition] ??= column()).set(offset, leaderEpoch + 1);
    if (token === undefined) return;
    const [first, times] = [this.first, this.times.get(token)];
    this.times.set(token, Math.min(times + 1, 2));
    if (times < 2) this.progress++;
    if (times === 0) {
      first.stint.set(token, stint.index);
      first.stintsBefore.set(token, this.stints.length);
      first.offset.set(token, offset);
      first.leaderEpoch.set(token, leaderEpoch);
    } else if (times === 1) {
      const isSameCopy = first.offset.get(token) === offset && first.leaderEpoch.get(token) === leaderEpoch;
      const [earlier, stintsBefore] = [this.stints[first.stint.get(token)]!, first.stintsBefore.get(token)];
      this.repeats.push({ token, offset, first: earlier, second: stint, stintsBefore, isSameCopy });
    }
  }

  /** The member has ended before it got to a record that it had been handed. */
  abandon({ member, life }: Stint, token: number | undefined, { partition, offset }: Read): void {
    const wasCommitted = life === this.currentLife() && (this.acknowledged[partition]?.offset ?? 0) > offset;
    if (token !== undefined) this.abandoned.set(token, { member, wasCommitted });
  }

  end(member: string, how: "crash" | "leave"): void {
    this.current.forEach((_, partition) => this.endIn(partition, member, how));
  }

  /** The group's commits go with a topic. Its members' positions do not. */
  topicDeleted(time: number): void {
    [this.epochs, this.acknowledged] = [[], []];
    for (const { member, partition, position } of this.current.flatMap((stints) => [...stints.values()])) {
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

  private endIn(partition: number, member: string, how: Stint["endedBy"]): void {
    const stint = this.current[partition]?.get(member);
    if (stint) stint.endedBy = how;
    this.current[partition]?.delete(member);
  }
}

function column(): Column {
  return new Column(Uint32Array);
}

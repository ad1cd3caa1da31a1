// Finds why a consumer group skipped a record or read it twice. The evidence is each move of a member to another
// offset, and what the log held at the time.
import type { ClusterEvent, EventOf } from "@tidemark/metadata";
import type { IdentifiedCopy } from "../compare-with-logs.ts";
import type { GroupReads, SecondRead, MemberReset, ReadingPeriod } from "./group-reads.ts";

/** Why a member had to go where `auto.offset.reset` says. */
export type ResetReason = "no-commit" | "commit-expired" | "commit-lost" | "out-of-range";

/** docs/verdicts.md says when each kind applies. */
export type SkipCause =
  | { readonly kind: "expired" | "deleted" | "topic-deleted" | "passed-over" | "unknown" }
  | { readonly kind: "earlier-topic"; readonly member: string; readonly position: number }
  | { readonly kind: "committed-past"; readonly member: string }
  | ({ readonly kind: "reset"; readonly reason: ResetReason } & Jump);

export type RepeatCause =
  | { readonly kind: "duplicate" | "truncation" | "unknown" }
  | { readonly kind: "overlap"; readonly slow: string; readonly successor: string }
  /** The member `reader` read the record first, and the member `member` went back to offset `to`. */
  | ({ readonly kind: "uncommitted"; readonly reader: string; readonly endedBy: ReadingPeriod["endedBy"] } & Jump)
  | ({ readonly kind: Exclude<ResetReason, "no-commit"> } & Jump);

/**
 * A member's move to offset `to`. `from` is the position that was out of range, or the commit that had expired or was
 * lost.
 */
export interface Jump {
  readonly member: string;
  readonly from: number | null;
  readonly to: number;
}

/** What is known of one partition during one life of its topic. */
interface PartitionPast {
  readonly events: readonly ClusterEvent[];
  /** Whether the copy was in the history of the leader of this epoch, even if retention had deleted it. */
  wasWith(leaderEpoch: number, copy: IdentifiedCopy): boolean;
}

const isReset = (period: ReadingPeriod): period is ReadingPeriod & { start: MemberReset } =>
  typeof period.start === "object";

export class GroupCauses {
  private readonly periods: readonly ReadingPeriod[];
  private readonly expiries: readonly EventOf<"commit-expired">[];
  private readonly deletions: readonly EventOf<"records-deleted">[];
  private readonly leaderships: readonly EventOf<"became-leader">[];

  constructor(
    private readonly reads: GroupReads,
    place: { readonly partition: number; readonly life: number },
    private readonly life: PartitionPast,
  ) {
    this.periods = reads.periods.filter(({ partition, life }) => partition === place.partition && life === place.life);
    this.expiries = life.events
      .filter((event) => event.kind === "commit-expired")
      .filter(({ group }) => group === reads.group);
    this.deletions = life.events.filter((event) => event.kind === "records-deleted");
    this.leaderships = life.events.filter((event) => event.kind === "became-leader");
  }

  /** A skip is explained by what moved the group after the last time that a member began at or before the record. */
  ofSkip(copy: IdentifiedCopy): SkipCause {
    const { offset } = copy;
    const last = this.periods.findLastIndex((period) => period.offset <= offset);
    const later = this.periods.slice(last + 1);
    const jump = later.filter(isReset).find(({ start, offset: to }) => {
      const wasPastAlready = offset < start.logStartOffset && offset < (start.from ?? 0) && start.from! <= to;
      return !wasPastAlready && this.life.wasWith(start.leaderEpoch, copy);
    });
    if (jump && offset < jump.start.logStartOffset) return this.ofDeletion(copy, jump.time);
    if (jump) return { kind: "reset", ...this.resetOf(jump) };

    const [[next], held] = [later, this.reads.abandoned.get(copy.token)];
    // A commit can take effect although its member never hears of that. The next member's start shows it.
    if (held && (next ? later.some(({ start }) => start === "commit") : held.wasCommitted)) {
      return { kind: "committed-past", member: held.member };
    }
    if (next?.start === "earlier-topic") return { kind: "earlier-topic", member: next.member, position: next.offset };
    if (next || (!held && (this.periods[last]?.position ?? 0) > offset)) return { kind: "passed-over" };
    if (copy.fate === "expired") return this.ofDeletion(copy, Infinity);
    return { kind: copy.fate === "topic-deleted" ? "topic-deleted" : "unknown" };
  }

  /**
   * A second read is explained by the first move that took the group back to the record or before it, whichever member
   * then read the record.
   */
  ofRepeat({ offset, first, second, periodsBefore, isSameCopy }: SecondRead): RepeatCause {
    if (!isSameCopy) return { kind: "duplicate" };
    if (second.index < periodsBefore) {
      const [slow, successor] = first.index < second.index ? [first, second] : [second, first];
      if (slow.member !== successor.member) return { kind: "overlap", slow: slow.member, successor: successor.member };
    }
    const back = this.periods.find(
      (period) => period.index >= Math.min(periodsBefore, second.index) && period.offset <= offset,
    );
    if (back === undefined) return { kind: "unknown" };
    if (back.start === "truncation") return { kind: "truncation" };
    const { reason, ...jump } = isReset(back) ? this.resetOf(back) : this.commitOf(back);
    // A commit that expired or was lost is not the cause if it did not cover the record anyway.
    if (reason === "out-of-range" || (reason !== "no-commit" && jump.from! > offset)) return { kind: reason, ...jump };
    return { kind: "uncommitted", reader: first.member, endedBy: first.endedBy, ...jump, from: null };
  }

  private resetOf(period: ReadingPeriod & { start: MemberReset }): Jump & { reason: ResetReason } {
    const { member, offset: to, start, time, acknowledged } = period;
    if (start.from !== null) return { reason: "out-of-range", member, from: start.from, to };
    const expiry = this.expiries.findLast((event) => event.time <= time && event.time >= (acknowledged?.time ?? 0));
    return expiry ? { reason: "commit-expired", member, from: expiry.offset, to } : this.commitOf(period);
  }

  private commitOf({ member, offset: to, acknowledged }: ReadingPeriod): Jump & { reason: ResetReason } {
    return { reason: acknowledged ? "commit-lost" : "no-commit", member, from: acknowledged?.offset ?? null, to };
  }

  /**
   * Tells whether DeleteRecords or retention removed a record. A DeleteRecords from before the record's leader epoch
   * does not count, since it removed other records that lay at the same offsets.
   */
  private ofDeletion({ offset, leaderEpoch }: IdentifiedCopy, by: number): SkipCause {
    const writtenFrom = this.leaderships.find((leadership) => leadership.leaderEpoch === leaderEpoch)?.time ?? 0;
    const isAsked = this.deletions.some(
      ({ from, to, time }) => from <= offset && offset < to && time >= writtenFrom && time <= by,
    );
    return { kind: isAsked ? "deleted" : "expired" };
  }
}

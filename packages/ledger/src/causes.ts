import type { Acks, ClusterEvent, EventOf } from "@tidemark/metadata";
import type { PartitionHistory } from "./partition-history.ts";
import { ReplicaHistory, versionAt, type TimedCut, type Version } from "./replica-history.ts";
import { clip, holds, joinSpans, type Span } from "./spans.ts";
import type { Copy } from "./surviving-log.ts";

/** docs/verdicts.md says when each applies. */
export type LossKind =
  | "power-cut"
  | "disk-wiped"
  | "old-truncation"
  | "unclean-election"
  | "unreplicated"
  | "diverged-replica"
  | "compaction"
  | "aborted"
  | "never-arrived"
  | "unknown";

export interface LossCause {
  readonly kind: LossKind;
  /** The broker that took the write. */
  readonly ackedBy: number | null;
  /** Left out where another program did the writing. */
  readonly acks?: Acks;
  /** The epoch of that write, and the ISR that its leader counted on. */
  readonly leaderEpoch?: number;
  readonly isr?: readonly number[];
  /** The first leader that served without the record. */
  readonly successor?: Successor;
  /** Replicas that have since cut it off to follow a leader, and the offset that each cut back to. */
  readonly truncatedOn?: readonly { readonly broker: number; readonly to: number }[];
  readonly stillOn?: readonly number[];
}

export interface Successor {
  readonly broker: number;
  readonly leaderEpoch: number;
  readonly electedFrom?: Election["from"];
  readonly previousIsr?: readonly number[];
  /** It had been elected already when the old leader took the write. */
  readonly ledAlready: boolean;
  /** If it had held the record: how it lost it, and from which offset on. */
  readonly cut?: Pick<TimedCut, "how" | "from">;
}

export interface LostWrite {
  /** The copy that was acknowledged comes first. */
  readonly copies: readonly Copy[];
  readonly acks: Acks | undefined;
  readonly ackedAt: number;
}

type Term = EventOf<"became-leader">;
type Election = EventOf<"leader-elected">;

const KINDS_OF_CUT: Partial<Record<TimedCut["how"], LossKind>> = {
  "power-cut": "power-cut",
  "disk-wiped": "disk-wiped",
  "high-watermark": "old-truncation",
  "leader-leo": "old-truncation",
};
const TRUNCATIONS: readonly TimedCut["how"][] = ["leader-epoch", "leader-leo", "high-watermark"];

/** The events that causes need: who led in each epoch, how it was elected, and whom it counted as in sync. */
export const isAboutLeaders = (event: ClusterEvent): event is Term | Election | EventOf<"isr-applied"> =>
  event.kind === "became-leader" || event.kind === "leader-elected" || event.kind === "isr-applied";

/** Finds why a record of one partition was lost, from what each leader held when it began to serve. */
export class Causes {
  private readonly terms: readonly Term[];
  private readonly versions: Map<number, Version[]>;
  private readonly logs = new Map<Term | Version | ReplicaHistory, readonly Span[]>();

  constructor(
    private readonly history: PartitionHistory,
    private readonly events: readonly ClusterEvent[],
  ) {
    this.versions = history.versions();
    this.terms = events
      .filter((event) => event.kind === "became-leader")
      .sort((a, b) => a.leaderEpoch - b.leaderEpoch || a.time - b.time);
  }

  /** The broker that appended the records of an epoch. */
  leaderOf(epoch: number): number | null {
    return (this.terms.find(({ leaderEpoch }) => leaderEpoch === epoch)?.node as number | undefined) ?? null;
  }

  /** Whether the leader of an epoch had this copy in its history, or appended it. */
  wasWith(epoch: number, { leaderEpoch, offset }: Copy): boolean {
    const term = this.terms.find((one) => one.leaderEpoch === epoch);
    return term && leaderEpoch < epoch ? holds(this.logAtStartOf(term), leaderEpoch, offset) : leaderEpoch <= epoch;
  }

  ofLoss({ copies, acks, ackedAt }: LostWrite): LossCause {
    const { leaderEpoch, offset, fate } = copies[0]!;
    const taken = { ackedBy: this.leaderOf(leaderEpoch), acks, leaderEpoch, isr: this.isrAt(copies[0]!, ackedAt) };
    if (fate === "aborted") return { kind: "aborted", ...taken };
    if (fate === "cleaned-too-early") return { kind: "compaction", ...taken };
    const has = (log: readonly Span[]): boolean => copies.some((copy) => holds(log, copy.leaderEpoch, copy.offset));
    const term = this.terms.find((one) => one.leaderEpoch > leaderEpoch && !has(this.logAtStartOf(one)));
    if (term === undefined) return { kind: "unknown", ...taken };

    const versions = this.versions.get(term.node as number) ?? [];
    const cut = versions.findLast((one) => one.until && one.until.time <= term.time && has(this.logOf(one)))?.until;
    const election = this.electionOf(term);
    const outranLeader = acks === "all" && term.leo > offset;
    const kind =
      (cut && KINDS_OF_CUT[cut.how]) ??
      (election?.unclean ? "unclean-election" : undefined) ??
      (election && acks !== "all" ? "unreplicated" : outranLeader ? "diverged-replica" : "unknown");
    const successor = {
      broker: term.node as number,
      leaderEpoch: term.leaderEpoch,
      electedFrom: election?.from,
      previousIsr: election?.previousIsr,
      ledAlready: election !== undefined && election.time < ackedAt,
      cut: cut && { how: cut.how, from: cut.from },
    };
    return { kind, ...taken, successor, ...this.whereabouts(has, term) };
  }

  private isrAt({ leaderEpoch, offset }: Copy, ackedAt: number): readonly number[] | undefined {
    const applied = this.events.filter((event) => event.kind === "isr-applied");
    const counted = applied.findLast(
      (change) => change.leaderEpoch === leaderEpoch && change.time <= ackedAt && change.highWatermark <= offset,
    );
    return (counted ?? this.terms.find((term) => term.leaderEpoch === leaderEpoch))?.isr;
  }

  /**
   * The election that made this broker leader. One that won uncleanly, and died before it served, is the whole ISR from
   * then on. Its next election is clean in name only.
   */
  private electionOf(term: Term): Election | undefined {
    const servedBefore = this.terms.findLast(({ leaderEpoch }) => leaderEpoch < term.leaderEpoch)?.leaderEpoch ?? -1;
    const won = this.events
      .filter((event) => event.kind === "leader-elected")
      .filter(({ leader, leaderEpoch }) => leader === term.node && leaderEpoch <= term.leaderEpoch);
    return won.find(({ leaderEpoch, unclean }) => unclean && leaderEpoch > servedBefore) ?? won.at(-1);
  }

  private logAtStartOf(term: Term): readonly Span[] {
    if (!this.logs.has(term)) {
      const version = versionAt(this.versions.get(term.node as number), term.time) ?? { log: [] };
      const atStart = { ...version, log: clip(version.log, 0, term.leo) };
      this.logs.set(term, this.history.lineage(atStart, term.leo, this.versions).log);
    }
    return this.logs.get(term)!;
  }

  private logOf(version: Version): readonly Span[] {
    if (!this.logs.has(version)) {
      this.logs.set(
        version,
        this.history.lineage(version, version.log.at(-1)?.to ?? version.origin?.offset ?? 0, this.versions).log,
      );
    }
    return this.logs.get(version)!;
  }

  private heldBy(broker: number): readonly Span[] {
    const replica = this.history.replica(broker);
    if (!this.logs.has(replica)) this.logs.set(replica, joinSpans(replica.held));
    return this.logs.get(replica)!;
  }

  private whereabouts(has: (log: readonly Span[]) => boolean, term: Term): Pick<LossCause, "truncatedOn" | "stillOn"> {
    const [truncatedOn, stillOn]: [{ broker: number; to: number }[], number[]] = [[], []];
    for (const [broker, versions] of [...this.versions].sort(([a], [b]) => a - b)) {
      const last = broker === term.node ? undefined : versions.findLast(({ log }) => has(log));
      if (last && !last.until && has(this.heldBy(broker))) stillOn.push(broker);
      if (last?.until && TRUNCATIONS.includes(last.until.how)) truncatedOn.push({ broker, to: last.until.from });
    }
    return { truncatedOn, stillOn };
  }
}

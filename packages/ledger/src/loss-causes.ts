import type { Acks, ClusterEvent, EventOf } from "@tidemark/metadata";
import type { PartitionHistory } from "./partition-history.ts";
import { ReplicaHistory, versionAt, type TimedCut, type LogVersion } from "./replica-history.ts";
import { clip, holds, joinSpans, type EpochSpan } from "./spans.ts";
import type { RecordCopy } from "./surviving-log.ts";

/** docs/verdicts.md says when each kind applies. */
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
  /** This is left out if another program did the writing. */
  readonly acks?: Acks;
  /** The leader epoch in which the write was taken. */
  readonly leaderEpoch?: number;
  /** The ISR that the leader counted on when it acknowledged the write. */
  readonly isr?: readonly number[];
  /** The first leader that served without the record. */
  readonly successor?: Successor;
  /**
   * The replicas that have since truncated the record away to follow a leader, and the offset that each cut back to.
   */
  readonly truncatedOn?: readonly { readonly broker: number; readonly to: number }[];
  /** The brokers whose replicas still hold the record. */
  readonly stillOn?: readonly number[];
}

export interface Successor {
  readonly broker: number;
  readonly leaderEpoch: number;
  readonly electedFrom?: Election["from"];
  readonly previousIsr?: readonly number[];
  /** True if the successor had already been elected when the old leader took the write. */
  readonly ledAlready: boolean;
  /** If the successor had once held the record, this says how its log was cut, and from which offset on. */
  readonly cut?: Pick<TimedCut, "how" | "from">;
}

interface LostWrite {
  /** The copy that was acknowledged comes first. */
  readonly copies: readonly RecordCopy[];
  readonly acks: Acks | undefined;
  readonly ackedAt: number;
}

/** One broker's time as the leader of a partition, as the event with which that time began. */
type Leadership = EventOf<"became-leader">;
type Election = EventOf<"leader-elected">;

/** The cuts in a successor's log that are themselves the cause of a loss. */
const KINDS_OF_CUT: Partial<Record<TimedCut["how"], LossKind>> = {
  "power-cut": "power-cut",
  "disk-wiped": "disk-wiped",
  "high-watermark": "old-truncation",
  "leader-leo": "old-truncation",
};
const TRUNCATIONS: readonly TimedCut["how"][] = ["leader-epoch", "leader-leo", "high-watermark"];

/** Picks the events that `LossCauses` needs: who led in each epoch, how it was elected, and what its ISR was. */
export const isAboutLeaders = (event: ClusterEvent): event is Leadership | Election | EventOf<"isr-applied"> =>
  event.kind === "became-leader" || event.kind === "leader-elected" || event.kind === "isr-applied";

/** Finds why a record of one partition was lost, from what each leader held when it began to serve. */
export class LossCauses {
  private readonly leaderships: readonly Leadership[];
  private readonly versions: Map<number, LogVersion[]>;
  /** Logs that have been worked out already, since many lost records ask for the same ones. */
  private readonly logs = new Map<Leadership | LogVersion | ReplicaHistory, readonly EpochSpan[]>();

  constructor(
    private readonly history: PartitionHistory,
    private readonly events: readonly ClusterEvent[],
  ) {
    this.versions = history.versions();
    this.leaderships = events
      .filter((event) => event.kind === "became-leader")
      .sort((a, b) => a.leaderEpoch - b.leaderEpoch || a.time - b.time);
  }

  /** The broker that appended the records of an epoch. */
  leaderOf(epoch: number): number | null {
    return (this.leaderships.find(({ leaderEpoch }) => leaderEpoch === epoch)?.node as number | undefined) ?? null;
  }

  /** Whether the leader of an epoch had this copy in its history, or appended it. */
  wasWith(epoch: number, { leaderEpoch, offset }: RecordCopy): boolean {
    const leadership = this.leaderships.find((one) => one.leaderEpoch === epoch);
    return leadership && leaderEpoch < epoch
      ? holds(this.logAtStartOf(leadership), leaderEpoch, offset)
      : leaderEpoch <= epoch;
  }

  ofLoss({ copies, acks, ackedAt }: LostWrite): LossCause {
    const { leaderEpoch, offset, fate } = copies[0]!;
    const taken = { ackedBy: this.leaderOf(leaderEpoch), acks, leaderEpoch, isr: this.isrAt(copies[0]!, ackedAt) };
    if (fate === "aborted") return { kind: "aborted", ...taken };
    if (fate === "cleaned-too-early") return { kind: "compaction", ...taken };
    const has = (log: readonly EpochSpan[]): boolean =>
      copies.some((copy) => holds(log, copy.leaderEpoch, copy.offset));
    const leadership = this.leaderships.find((one) => one.leaderEpoch > leaderEpoch && !has(this.logAtStartOf(one)));
    if (leadership === undefined) return { kind: "unknown", ...taken };

    const versions = this.versions.get(leadership.node as number) ?? [];
    const cut = versions.findLast(
      (one) => one.until && one.until.time <= leadership.time && has(this.logOf(one)),
    )?.until;
    const election = this.electionOf(leadership);
    const outranLeader = acks === "all" && leadership.leo > offset;
    const kind =
      (cut && KINDS_OF_CUT[cut.how]) ??
      (election?.unclean ? "unclean-election" : undefined) ??
      (election && acks !== "all" ? "unreplicated" : outranLeader ? "diverged-replica" : "unknown");
    const successor = {
      broker: leadership.node as number,
      leaderEpoch: leadership.leaderEpoch,
      electedFrom: election?.from,
      previousIsr: election?.previousIsr,
      ledAlready: election !== undefined && election.time < ackedAt,
      cut: cut && { how: cut.how, from: cut.from },
    };
    return { kind, ...taken, successor, ...this.whereabouts(has, leadership) };
  }

  private isrAt({ leaderEpoch, offset }: RecordCopy, ackedAt: number): readonly number[] | undefined {
    const applied = this.events.filter((event) => event.kind === "isr-applied");
    const counted = applied.findLast(
      (change) => change.leaderEpoch === leaderEpoch && change.time <= ackedAt && change.highWatermark <= offset,
    );
    return (counted ?? this.leaderships.find((leadership) => leadership.leaderEpoch === leaderEpoch))?.isr;
  }

  /**
   * The election that made this broker leader. A broker that wins an unclean election and dies before it serves is the
   * whole ISR from then on. Its next election is clean in name only, so the unclean one is returned.
   */
  private electionOf(leadership: Leadership): Election | undefined {
    const servedBefore =
      this.leaderships.findLast(({ leaderEpoch }) => leaderEpoch < leadership.leaderEpoch)?.leaderEpoch ?? -1;
    const won = this.events
      .filter((event) => event.kind === "leader-elected")
      .filter(({ leader, leaderEpoch }) => leader === leadership.node && leaderEpoch <= leadership.leaderEpoch);
    return won.find(({ leaderEpoch, unclean }) => unclean && leaderEpoch > servedBefore) ?? won.at(-1);
  }

  private logAtStartOf(leadership: Leadership): readonly EpochSpan[] {
    if (!this.logs.has(leadership)) {
      const version = versionAt(this.versions.get(leadership.node as number), leadership.time) ?? { log: [] };
      const atStart = { ...version, log: clip(version.log, 0, leadership.leo) };
      this.logs.set(leadership, this.history.lineage(atStart, leadership.leo, this.versions).log);
    }
    return this.logs.get(leadership)!;
  }

  private logOf(version: LogVersion): readonly EpochSpan[] {
    if (!this.logs.has(version)) {
      this.logs.set(
        version,
        this.history.lineage(version, version.log.at(-1)?.to ?? version.origin?.offset ?? 0, this.versions).log,
      );
    }
    return this.logs.get(version)!;
  }

  private heldBy(broker: number): readonly EpochSpan[] {
    const replica = this.history.replica(broker);
    if (!this.logs.has(replica)) this.logs.set(replica, joinSpans(replica.held));
    return this.logs.get(replica)!;
  }

  private whereabouts(
    has: (log: readonly EpochSpan[]) => boolean,
    leadership: Leadership,
  ): Pick<LossCause, "truncatedOn" | "stillOn"> {
    const [truncatedOn, stillOn]: [{ broker: number; to: number }[], number[]] = [[], []];
    for (const [broker, versions] of [...this.versions].sort(([a], [b]) => a - b)) {
      const last = broker === leadership.node ? undefined : versions.findLast(({ log }) => has(log));
      if (last && !last.until && has(this.heldBy(broker))) stillOn.push(broker);
      if (last?.until && TRUNCATIONS.includes(last.until.how)) truncatedOn.push({ broker, to: last.until.from });
    }
    return { truncatedOn, stillOn };
  }
}

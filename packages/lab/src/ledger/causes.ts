import { idList } from "@tidemark/protocol";
import type { ClusterEvent, EventOf } from "@tidemark/protocol";
import type { Copy } from "./audit.ts";
import type { Writer } from "./writer.ts";

export interface LostWrite {
  readonly offset: number | null;
  readonly ackedAt: number;
}

type Term = EventOf<"became-leader">;
type Election = EventOf<"leader-elected">;

const cuts = (event: EventOf<"log-truncated">, offset: number): boolean => event.to <= offset && offset < event.from;

/** Tells, from the events, why a record of one partition was lost or doubled. The events never change a count. */
export class Causes {
  private readonly events: readonly ClusterEvent[];
  private readonly byKind = new Map<string, ClusterEvent[]>();

  constructor(
    events: readonly ClusterEvent[],
    topic: string,
    private readonly partition: number | null,
    private readonly producer: Writer["config"],
    private readonly elrEnabled: boolean,
  ) {
    this.events = events.filter(
      (event) =>
        !("partition" in event) || (event.topic === topic && event.partition === (partition ?? event.partition)),
    );
  }

  ofLoss({ offset, ackedAt }: LostWrite): string {
    const term = offset === null ? undefined : this.acknowledger(offset, ackedAt);
    if (offset === null || term === undefined) return this.ofUnplacedLoss(ackedAt);
    const isr = this.isrAt(term, offset, ackedAt);
    const acknowledged = this.describeAck(term, isr);
    const election = this.electionWithout(term, offset);
    if (election === undefined) return `${acknowledged} The final log does not hold it, and no election explains that.`;
    const [passedOver, remedy] = this.blame(election, term, offset, isr, ackedAt);
    return [acknowledged, passedOver, this.describeRemoval(election, offset), remedy].filter(Boolean).join(" ");
  }

  ofDuplicate({ leaderEpoch }: Copy, error: string | undefined): string {
    const leader = this.all("became-leader").find((term) => term.leaderEpoch === leaderEpoch)?.node;
    const appended = `${leader === undefined ? "the leader" : `broker ${leader}`} appended it again in epoch ${leaderEpoch}`;
    if (this.producer === undefined) return `The command sent it more than once, and ${appended}. ${IDEMPOTENCE}`;
    const after = error ? ` after ${error}` : "";
    const retried = `The write was stored, but the producer was not told so. It retried${after}, and ${appended}.`;
    return `${retried} ${this.producer.idempotent ? "Idempotence does not reach across producer epochs." : IDEMPOTENCE}`;
  }

  private all<K extends ClusterEvent["kind"]>(kind: K): EventOf<K>[] {
    if (!this.byKind.has(kind))
      this.byKind.set(
        kind,
        this.events.filter((event) => event.kind === kind),
      );
    return this.byKind.get(kind) as EventOf<K>[];
  }

  /** Two brokers may both believe that they lead. The one that later gave the offset up is the one that held it. */
  private acknowledger(offset: number, ackedAt: number): Term | undefined {
    const terms = this.all("became-leader").filter((term) => term.time <= ackedAt && term.leo <= offset);
    const gaveUp = (term: Term): boolean =>
      this.all("log-truncated").some((cut) => cut.node === term.node && cut.time >= ackedAt && cuts(cut, offset));
    // In a running cluster the old leader may not have heard the news yet, and so has given nothing up.
    const hasEnded = ({ node, time }: Term): boolean =>
      this.all("became-follower").some((event) => event.node === node && event.time > time) ||
      this.all("process-exited").some((event) => event.target === node && event.time > time);
    const last = terms.at(-1);
    if (last && this.electionWithout(last, offset)) return last;
    return terms.findLast(gaveUp) ?? terms.findLast((term) => term.node !== last?.node && !hasEnded(term)) ?? last;
  }

  private isrAt(term: Term, offset: number, ackedAt: number): readonly number[] {
    const changes = this.all("isr-applied").filter(
      ({ node, leaderEpoch, time }) => node === term.node && leaderEpoch === term.leaderEpoch && time <= ackedAt,
    );
    return (changes.findLast(({ highWatermark }) => highWatermark <= offset) ?? term).isr;
  }

  private describeAck({ node, leaderEpoch }: Term, isr: readonly number[]): string {
    const when = `in epoch ${leaderEpoch}, with the ISR ${idList(isr)}`;
    if (this.producer?.acks === "0") return `Broker ${node} appended the write ${when}; acks=0 waited for nobody.`;
    if (this.producer?.acks === "1")
      return `Broker ${node} acknowledged the write ${when}; acks=1 waited for no follower.`;
    return `Broker ${node} acknowledged the write ${when}.`;
  }

  /** The first later election whose winner did not hold the record. */
  private electionWithout(term: Term, offset: number): Election | undefined {
    const later = this.all("leader-elected").filter(({ leaderEpoch }) => leaderEpoch > term.leaderEpoch);
    const startsBelow = ({ leaderEpoch }: Election): boolean =>
      this.all("became-leader").some((next) => next.leaderEpoch === leaderEpoch && next.leo <= offset);
    return later.find(startsBelow) ?? later.find(({ unclean }) => unclean);
  }

  /** Why the winner lacked the record, and which setting would have saved it. */
  private blame(
    election: Election,
    term: Term,
    offset: number,
    isr: readonly number[],
    ackedAt: number,
  ): [string, string] {
    const { leader, leaderEpoch } = election;
    const meanwhile = ({ time }: ClusterEvent): boolean => time >= term.time && time <= election.time;
    const elected = `was elected for epoch ${leaderEpoch}`;
    const acksAll = this.producer === undefined || this.producer.acks === "all";
    if (election.from === "outside-isr") {
      const refuse = isr.length === 1 ? ", and min.insync.replicas=2 with acks=all would have refused the write" : "";
      return [
        `Broker ${leader} lacked it, and ${elected} from outside the ISR ${idList(election.previousIsr)}: an unclean election.`,
        `unclean.leader.election.enable=false${acksAll ? "" : " with acks=all"} would have kept it, by waiting for an ISR member${refuse}.`,
      ];
    }
    const ownCut = this.all("log-truncated").find((cut) => cut.node === leader && meanwhile(cut) && cuts(cut, offset));
    if (ownCut?.cause === "high-watermark") {
      return [
        `Broker ${leader} cut it off by truncating to its stale high watermark, ${ownCut.to}, and then ${elected} from the ISR.`,
        "replica.truncation.policy=leader-epoch would have kept it.",
      ];
    }
    const restarted = this.all("broker-registered").some((event) => event.broker === leader && meanwhile(event));
    const diskLoss = this.all("action").findLast(
      (event) => /^(power-off|wipe-disk)$/.test(event.action) && meanwhile(event),
    );
    if (restarted && diskLoss) {
      const wiped = diskLoss.action === "wipe-disk";
      const elr =
        "eligible.leader.replicas.enable=true with min.insync.replicas=2 would have waited for a replica that shut down cleanly.";
      const spread = "Only min.insync.replicas=2, with replicas to match, would have made sure of a second copy.";
      const remedies = [
        wiped ? "" : "flush.messages=1 would have put it on disk first.",
        isr.length === 1 ? spread : this.elrEnabled ? "" : elr,
      ];
      const how =
        election.from === "last-known-leader"
          ? "as the last known leader, since no replica was still eligible"
          : "all the same";
      return [
        `Broker ${leader} came back from ${wiped ? "losing its disk" : "a power cut"} without it, and ${elected} ${how}.`,
        remedies.filter(Boolean).join(" "),
      ];
    }
    return [
      election.time < ackedAt
        ? `Broker ${leader} had already been elected for epoch ${leaderEpoch}, and broker ${term.node} had not heard.`
        : `Broker ${leader} had not fetched it yet when it ${elected} from the ISR.`,
      this.producer?.acks === "all" ? "" : "acks=all would have waited for the whole ISR.",
    ];
  }

  private describeRemoval(election: Election, offset: number): string {
    const later = this.all("log-truncated").filter((cut) => cut.leaderEpoch >= election.leaderEpoch);
    const names = (events: readonly ClusterEvent[]): string => {
      const ids = [...new Set(events.map(({ node }) => Number(node)))].sort((a, b) => a - b);
      return `${ids.length === 1 ? "broker" : "brokers"} ${ids.join(" and ")}`;
    };
    const removals = later.filter((cut) => cuts(cut, offset));
    const to = new Set(removals.map((cut) => cut.to)).size === 1 ? ` to offset ${removals[0]!.to}` : "";
    if (removals.length > 0) return `Truncation${to} removed it from ${names(removals)}.`;
    const misses = later.filter((cut) => cut.cause !== "leader-epoch" && cut.to > offset);
    if (misses.length === 0) return "";
    return `Truncation stopped at offset ${misses[0]!.to}, so it stays on ${names(misses)}, where no consumer reads it.`;
  }

  /** No consumer saw the record and no answer gave its offset, so only the time is known. */
  private ofUnplacedLoss(ackedAt: number): string {
    const passedOver = this.describeNextElection(ackedAt);
    if (this.producer === undefined) {
      const advice = "Check that the command uses acks=all, and prints a value only once its write has succeeded.";
      return `The command counted it as delivered, though no consumer ever saw it. ${passedOver} ${advice}`;
    }
    if (this.producer.acks === "all") return `The write was acknowledged. ${passedOver}`;
    const waited =
      this.producer.acks === "0" ? "counted the write as delivered once it was sent" : "waited for the leader alone";
    return `With acks=${this.producer.acks} the producer ${waited}. ${passedOver} acks=all would have waited for the whole ISR.`;
  }

  private describeNextElection(ackedAt: number): string {
    const elections = this.all("leader-elected");
    const election = elections.find(({ time }) => time >= ackedAt) ?? elections.at(-1);
    if (election === undefined) return "The final log does not hold it.";
    const how = election.unclean ? " in an unclean election" : "";
    if (this.partition === null)
      return `Its partition is not known; the nearest change of leader${how} was in partition ${election.partition}.`;
    const cut = this.all("log-truncated").find(
      ({ leaderEpoch, time }) => leaderEpoch >= election.leaderEpoch && time >= ackedAt,
    );
    const truncated = cut ? `, and broker ${cut.node} then cut its log from offset ${cut.from} back to ${cut.to}` : "";
    return `Broker ${election.leader} took over without it for epoch ${election.leaderEpoch}${how}${truncated}.`;
  }
}

const IDEMPOTENCE = "enable.idempotence=true would have let the leader recognise a retry.";

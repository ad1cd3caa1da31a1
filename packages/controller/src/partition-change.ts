import { effectiveMinIsr, NO_LEADER, type ElectionCause, type PartitionState } from "@tidemark/metadata";
import { without } from "./broker-ids.ts";
import type { Decision } from "./decision.ts";
import { electLeader, isUnclean, type Election, type ElectionKind } from "./election.ts";
import { completeReassignment } from "./reassignment-progress.ts";
import { reportPartitionChange } from "./report-partition-change.ts";
import { keepLastMember, trackEligible } from "./shrinking-isr.ts";

interface PartitionChange {
  readonly cause: ElectionCause | "lag";
  readonly set?: Partial<
    Pick<PartitionState, "leader" | "isr" | "elr" | "replicas" | "adding" | "removing" | "recovering">
  >;
  /** The kind of election to hold. If it is left out, the topic's unclean.leader.election.enable decides. */
  readonly election?: ElectionKind;
  /** A broker that may have lost records, and so can no longer be an eligible leader replica. */
  readonly forfeit?: number;
  /** Whether to raise the partition epoch even if nothing else changes. */
  readonly force?: boolean;
}

/**
 * Every change to an existing partition goes through here. It holds any election that the change calls for, and raises
 * the epochs.
 */
export function changePartition(decision: Decision, before: PartitionState, change: PartitionChange): PartitionState {
  const { image } = decision;
  const config = decision.topicConfig(before.topic);
  let next = completeReassignment({ ...before, ...change.set }, image.elrEnabled);
  const minIsr = effectiveMinIsr(config["min.insync.replicas"], next.replicas.length, image.elrEnabled);
  next = image.elrEnabled ? trackEligible(before, next, minIsr, change.forfeit) : keepLastMember(before, next);

  const kind = change.election ?? (config["unclean.leader.election.enable"] ? "unclean" : "clean");
  const election = electLeader(next, (id) => image.isActive(id), kind);
  next = withLeader(next, election);

  if (!change.force && JSON.stringify(next) === JSON.stringify(before)) return before;
  // As in Kafka, the removal of a replica also starts a new leader epoch.
  const newEpoch = next.leader !== before.leader || without(before.replicas, next.replicas).length > 0;
  next = { ...next, leaderEpoch: before.leaderEpoch + Number(newEpoch), partitionEpoch: before.partitionEpoch + 1 };
  reportPartitionChange(decision, before, next, election, change.cause);
  decision.put(next);
  return next;
}

function withLeader(state: PartitionState, election: Election | undefined): PartitionState {
  if (election === undefined) return { ...state, leader: NO_LEADER };
  const { leader, from } = election;
  const elected = { ...state, leader, lastKnownLeader: NO_LEADER };
  // After an unclean election the winner's log is the truth. Every other replica must catch up with it to rejoin the
  // ISR.
  if (isUnclean(election)) return { ...elected, isr: [leader], elr: [], recovering: true };
  return from === "elr" ? { ...elected, isr: [leader], elr: without(state.elr, [leader]) } : elected;
}

import { effectiveMinIsr, NO_LEADER, type ElectionCause, type PartitionState } from "@tidemark/metadata";
import type { Decision } from "./decision.ts";
import { electLeader, isUnclean, type Election, type ElectionKind } from "./election.ts";

export interface PartitionChange {
  readonly cause: ElectionCause | "lag";
  readonly set?: Partial<
    Pick<PartitionState, "leader" | "isr" | "elr" | "replicas" | "adding" | "removing" | "recovering">
  >;
  /** Without it, the topic's unclean.leader.election.enable decides. */
  readonly election?: ElectionKind;
  /** A broker that may have lost records, and so can no longer be an eligible leader replica. */
  readonly forfeit?: number;
  /** Raises the partition epoch even if nothing else changes. */
  readonly force?: boolean;
}

export const without = (ids: readonly number[], others: readonly number[]): number[] =>
  ids.filter((id) => !others.includes(id));

/** Every change to a partition goes through here: it holds any election that follows, and raises the epochs. */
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
  const newEpoch = next.leader !== before.leader || without(before.replicas, next.replicas).length > 0;
  next = { ...next, leaderEpoch: before.leaderEpoch + Number(newEpoch), partitionEpoch: before.partitionEpoch + 1 };
  report(decision, before, next, election, change.cause);
  decision.put(next);
  return next;
}

/**
 * The departing replicas stay until every target replica is in sync. Kafka 4 waits only for the new ones, unless the
 * partition is to have fewer replicas. min.insync.replicas has no say.
 */
function completeReassignment(state: PartitionState, elrEnabled: boolean): PartitionState {
  const target = without(state.replicas, state.removing);
  const isr = without(state.isr, state.removing);
  const added = without(state.adding, state.removing);
  const awaited = elrEnabled && state.adding.length >= state.removing.length ? added : target;
  const underWay = state.adding.length + state.removing.length > 0;
  if (!underWay || isr.length === 0 || without(awaited, isr).length > 0) return state;
  return { ...state, replicas: target, isr, adding: [], removing: [] };
}

/** The classic rule: the last member stays listed though it is dead, as the only replica known to have everything. */
function keepLastMember(before: PartitionState, next: PartitionState): PartitionState {
  // The later choices are for a partition that was offline when eligible leader replicas were switched off.
  // None is left once a cancelled move has taken away the only members.
  const choices = [next.isr, before.isr, before.elr, [before.lastKnownLeader]];
  const isr = choices.map((ids) => ids.filter((id) => next.replicas.includes(id))).find((ids) => ids.length > 0) ?? [];
  return { ...next, isr, elr: [], lastKnownLeader: NO_LEADER };
}

/** Below min.insync.replicas nothing more is committed, so whoever leaves the ISR then still has all that is. */
function trackEligible(before: PartitionState, next: PartitionState, minIsr: number, forfeit?: number): PartitionState {
  const candidates = next.isr.length >= minIsr ? [] : [...new Set([...next.elr, ...before.isr])];
  const elr = without(candidates, next.isr).filter((id) => id !== forfeit && next.replicas.includes(id));
  const emptied = next.isr.length === 0 && before.isr.length > 0;
  return { ...next, elr, lastKnownLeader: emptied ? before.isr[0]! : next.lastKnownLeader };
}

function withLeader(state: PartitionState, election: Election | undefined): PartitionState {
  if (election === undefined) return { ...state, leader: NO_LEADER };
  const { leader, from } = election;
  const elected = { ...state, leader, lastKnownLeader: NO_LEADER };
  // The winner's log is now the truth, and every other replica must prove itself against it.
  if (isUnclean(election)) return { ...elected, isr: [leader], elr: [], recovering: true };
  return from === "elr" ? { ...elected, isr: [leader], elr: without(state.elr, [leader]) } : elected;
}

function report(
  decision: Decision,
  before: PartitionState,
  next: PartitionState,
  election: Election | undefined,
  cause: PartitionChange["cause"],
): void {
  const { topic, partition, isr, elr, leaderEpoch, replicas } = next;
  const facts = { topic, partition, isr, leaderEpoch };
  const [removed, added] = [without(before.isr, isr), without(isr, before.isr)];
  if (election === undefined || election.from === "isr") {
    if (added.length > 0) decision.report({ kind: "isr-grown", ...facts, added });
    // The ISR change that completes a reassignment also drops the old replicas, which have not fallen behind.
    const why = removed.some((id) => replicas.includes(id)) ? cause : "reassignment";
    if (removed.length > 0) decision.report({ kind: "isr-shrunk", ...facts, removed, elr, cause: why });
  }
  const underWay = (state: PartitionState): boolean => state.adding.length + state.removing.length > 0;
  if ((underWay(before) || cause === "reassignment") && !underWay(next)) {
    decision.report({ kind: "reassignment-completed", topic, partition, replicas });
  }
  if (next.leader === before.leader) return;
  const previousLeader = before.leader;
  if (election === undefined) return decision.report({ kind: "partition-offline", ...facts, previousLeader, elr });
  decision.report({
    kind: "leader-elected",
    ...facts,
    ...election,
    previousLeader,
    previousIsr: before.isr,
    unclean: isUnclean(election),
    cause: cause === "lag" ? "reassignment" : cause,
  });
}

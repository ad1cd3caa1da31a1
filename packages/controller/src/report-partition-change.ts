import type { ElectionCause, PartitionState } from "@tidemark/metadata";
import { without } from "./broker-ids.ts";
import type { Decision } from "./decision.ts";
import { isUnclean, type Election } from "./election.ts";
import { isReassigning } from "./reassignment-progress.ts";

/** Tells a change to a partition as events: its ISR grew or shrank, its reassignment ended, or its leader changed. */
export function reportPartitionChange(
  decision: Decision,
  before: PartitionState,
  next: PartitionState,
  election: Election | undefined,
  cause: ElectionCause | "lag",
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
  if ((isReassigning(before) || cause === "reassignment") && !isReassigning(next)) {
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

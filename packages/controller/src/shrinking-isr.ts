// When an ISR dwindles, the controller must remember which replicas still hold every committed record, so that it can
// elect one later. The classic rules and those of Kafka 4.1 do that in different ways.
import { NO_LEADER, type PartitionState } from "@tidemark/metadata";
import { without } from "./broker-ids.ts";

/** Under the classic rules the ISR's last member stays in it even when dead. No other is known to hold everything. */
export function keepLastMember(before: PartitionState, next: PartitionState): PartitionState {
  // The last two choices are for a partition that was offline when eligible leader replicas were switched off.
  // The ISR does end up empty if a cancelled reassignment has taken its only members away.
  const choices = [next.isr, before.isr, before.elr, [before.lastKnownLeader]];
  const isr = choices.map((ids) => ids.filter((id) => next.replicas.includes(id))).find((ids) => ids.length > 0) ?? [];
  return { ...next, isr, elr: [], lastKnownLeader: NO_LEADER };
}

/**
 * Under Kafka 4.1's rules nothing is committed while the ISR is below min.insync.replicas. A replica that leaves the
 * ISR then still holds every committed record, and is kept as an eligible leader replica (ELR).
 */
export function trackEligible(
  before: PartitionState,
  next: PartitionState,
  minIsr: number,
  forfeit?: number,
): PartitionState {
  const candidates = next.isr.length >= minIsr ? [] : [...new Set([...next.elr, ...before.isr])];
  const elr = without(candidates, next.isr).filter((id) => id !== forfeit && next.replicas.includes(id));
  const emptied = next.isr.length === 0 && before.isr.length > 0;
  return { ...next, elr, lastKnownLeader: emptied ? before.isr[0]! : next.lastKnownLeader };
}

// What stopping some brokers would do, given the ISRs of this moment.
import type { PartitionDescription } from "@tidemark/client";

/** Partitions by name. One that has no leader already is in none of the lists. */
export interface IfStopped {
  /** How many would get a new leader from their ISR. */
  leadersMoved: number;
  offline: string[];
  /** A replica outside the ISR would lead, which can lose acknowledged records. */
  uncleanElection: string[];
  /** It takes acks=all writes now, and would refuse them. */
  underMinIsr: string[];
  /** Its ISR would shrink, and its topic is unchecked. */
  unknown: string[];
}

export interface LivePartition {
  readonly name: string;
  readonly state: PartitionDescription;
  /** Undefined for an unchecked topic. */
  readonly rules: { readonly minIsr: number; readonly unclean: boolean } | undefined;
}

export function ifStopped(
  stopped: readonly number[],
  partitions: Iterable<LivePartition>,
  up: ReadonlySet<number>,
): IfStopped {
  const effect: IfStopped = { leadersMoved: 0, offline: [], uncleanElection: [], underMinIsr: [], unknown: [] };
  const remains = (id: number): boolean => up.has(id) && !stopped.includes(id);
  for (const { name, state, rules } of partitions) {
    const { leader, isr, replicas } = state;
    if (leader === null || !isr.some((id) => stopped.includes(id))) continue;
    const left = isr.filter(remains).length;
    if (left === 0) {
      effect[rules?.unclean && replicas.some(remains) ? "uncleanElection" : "offline"].push(name);
      continue;
    }
    if (stopped.includes(leader)) effect.leadersMoved++;
    const minIsr = rules && Math.min(rules.minIsr, replicas.length);
    if (minIsr === undefined) effect.unknown.push(name);
    else if (left < minIsr && isr.length >= minIsr) effect.underMinIsr.push(name);
  }
  return effect;
}

// What stopping some brokers would do, given the ISRs of this moment.
import type { PartitionDescription } from "@tidemark/client";

/** The lists hold the names of partitions. A partition that has no leader already is in none of them. */
export interface IfStopped {
  /** How many partitions would get a new leader from their ISR. */
  leadersMoved: number;
  offline: string[];
  /** In these partitions a replica outside the ISR would lead, which can lose acknowledged records. */
  uncleanElection: string[];
  /** These partitions take acks=all writes now, and would refuse them. */
  underMinIsr: string[];
  /** The ISRs of these partitions would shrink, but the configs of their topics are unknown. */
  unknown: string[];
}

export interface LivePartition {
  readonly name: string;
  readonly state: PartitionDescription;
  /** This is undefined if the topic's configs are unknown. */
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

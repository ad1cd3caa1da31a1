import type { PartitionState } from "@tidemark/metadata";
import { without } from "./broker-ids.ts";

export const isReassigning = ({ adding, removing }: PartitionState): boolean => adding.length + removing.length > 0;

/**
 * Ends a reassignment if its time has come, and otherwise returns `state` as it is. The departing replicas stay until
 * every target replica is in sync. Kafka 4 waits only for the new replicas, unless the partition is to have fewer
 * than before. min.insync.replicas plays no part.
 */
export function completeReassignment(state: PartitionState, elrEnabled: boolean): PartitionState {
  const target = without(state.replicas, state.removing);
  const isr = without(state.isr, state.removing);
  const added = without(state.adding, state.removing);
  const awaited = elrEnabled && state.adding.length >= state.removing.length ? added : target;
  if (!isReassigning(state) || isr.length === 0 || without(awaited, isr).length > 0) return state;
  return { ...state, replicas: target, isr, adding: [], removing: [] };
}

import { isAmong, without, type TopicIdPartition } from "./partitions.ts";
import type { CurrentAssignment, StoredConsumerGroup } from "./stored-group.ts";

/**
 * Takes a member one step towards its target. A partition moves in three heartbeats, and no other partition pauses:
 *
 *   the old owner is told to give it up     the old owner is "unrevoked-partitions"
 *   the old owner says that it has          meanwhile, the new owner is "unreleased-partitions"
 *   the new owner is given it
 *
 * `owned` holds the partitions that the member says it has. A heartbeat that leaves them out gives nothing up.
 */
export function reconcile(
  group: StoredConsumerGroup,
  memberId: string,
  target: readonly TopicIdPartition[],
  owned: readonly TopicIdPartition[] | undefined,
): CurrentAssignment {
  const current = group.assignmentOf(memberId);
  const ownsAny = (some: readonly TopicIdPartition[]): boolean => (owned ? some.some(isAmong(owned)) : some.length > 0);
  if (ownsAny(current.revoking)) return current;

  const previousEpoch = current.epoch;
  const [kept, revoking] = [current.assigned.filter(isAmong(target)), without(current.assigned, target)];
  if (ownsAny(revoking)) {
    return { state: "unrevoked-partitions", epoch: current.epoch, previousEpoch, assigned: kept, revoking };
  }

  const missing = without(target, kept);
  const free = missing.length === 0 ? [] : without(missing, heldByOthers(group, memberId));
  const epoch = group.targetEpoch;
  const assigned = [...kept, ...free.map((partition) => ({ ...partition, since: epoch }))];
  const state = free.length < missing.length ? "unreleased-partitions" : "stable";
  return { state, epoch, previousEpoch, assigned, revoking: [] };
}

function heldByOthers(group: StoredConsumerGroup, memberId: string): TopicIdPartition[] {
  const others = [...group.members.keys()].filter((id) => id !== memberId).map((id) => group.assignmentOf(id));
  return others.flatMap(({ assigned, revoking }) => [...assigned, ...revoking]);
}

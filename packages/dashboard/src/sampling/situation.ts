// Sums a partition up in one word, such as "offline" or "underReplicated", for its headline and its tile.
import type { Headline, ReplicaRow, Situation } from "../model.ts";
import { leaderOf, serves, type PartitionMoment, type ReplicaMoment } from "./moment.ts";

export function roleOf({ state }: PartitionMoment, replica: ReplicaMoment): ReplicaRow["role"] {
  if (replica.broker === state.leader) return "leader";
  return replica.state !== "down" && replica.claim?.role === "leader" ? "stale-leader" : "follower";
}

/** The members of the ISR that a leader's high watermark is waiting for, if that is worth pointing out. */
export function awaitedIn(partition: PartitionMoment): number[] {
  const leader = leaderOf(partition);
  if (leader?.state !== "up" || !partition.isHeldUp) return [];
  const { isr, followers, highWatermark } = leader.claim!;
  const lacking = followers.filter(({ id, leo }) => isr.includes(id) && (leo ?? 0) <= highWatermark);
  return highWatermark < leader.leo ? lacking.map(({ id }) => id).sort((a, b) => a - b) : [];
}

/** Whether the leader knows the controller's ISR and min ISR. Until it does, they say nothing about what it will do. */
function hasHeard(partition: PartitionMoment): boolean {
  const claim = leaderOf(partition)?.claim;
  return claim?.minIsr === partition.minIsr && claim.isr.join() === partition.state.isr.join();
}

/** The worst situation that applies to a partition, and the brokers that it is about. */
export function situationOf(partition: PartitionMoment): Headline {
  const { leader, isr, elr, adding } = partition.state;
  const those = (test: (replica: ReplicaMoment) => boolean): number[] =>
    partition.replicas.filter(test).map(({ broker }) => broker);
  const isShort = ({ broker }: ReplicaMoment): boolean => !isr.includes(broker);
  const candidates: [Situation, brokers: readonly number[]][] = [
    ["unconfirmed", leader < 0 ? those(serves) : []],
    ["leaderAway", those(({ broker, state }) => broker === leader && state !== "up")],
    ["unheard", hasHeard(partition) ? [] : [leader]],
    ["twoLeaders", those((replica) => roleOf(partition, replica) === "stale-leader")],
    ["diverged", partition.diverged],
    ["belowMinIsr", isr.length < partition.minIsr ? isr : []],
    ["waiting", awaitedIn(partition)],
    ["underReplicated", those((replica) => isShort(replica) && !adding.includes(replica.broker))],
    ["followerAway", those((replica) => !isShort(replica) && replica.state !== "up")],
    ["reassigning", those(isShort)],
  ];
  if (leader < 0 && !partition.replicas.some(serves)) return { situation: "offline", brokers: [...isr, ...elr] };
  const [situation, brokers] = candidates.find(([, some]) => some.length > 0) ?? ["inSync", []];
  return { situation, brokers };
}

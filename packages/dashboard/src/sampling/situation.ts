// What a partition's headline and its tile say of it.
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

/** A leader acts on what it has heard, so until then nothing follows from the controller's ISR and min ISR. */
function hasHeard(partition: PartitionMoment): boolean {
  const claim = leaderOf(partition)?.claim;
  return claim?.minIsr === partition.minIsr && claim.isr.join() === partition.state.isr.join();
}

/** The worst that is true of a partition. */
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

// Adds, counts and ends request faults, in the process that runs the cluster. Each broker's gate carries them out.
import type { RequestFault } from "@tidemark/runtime";
import type { Cluster } from "../cluster.ts";
import type { RequestChoice } from "./request-choice.ts";

type Faulty = Pick<Cluster, "faults" | "setFaults">;

/** A broker may still ask about a fault that has just ended, so a cluster never uses an id twice. */
const lastIds = new WeakMap<Faulty, number>();

function change(cluster: Faulty, changed: (fault: RequestFault) => RequestFault | []): Promise<void> {
  return cluster.setFaults({ ...cluster.faults(), requests: cluster.faults().requests.flatMap(changed) });
}

export const lastFaultId = (cluster: Faulty): number => lastIds.get(cluster) ?? 0;

function nextId(cluster: Faulty): number {
  lastIds.set(cluster, lastFaultId(cluster) + 1);
  return lastFaultId(cluster);
}

/** Adds a fault after the others. If two faults match one request, the one that was added first applies. */
export function addRequestFault(
  cluster: Faulty,
  effect: RequestFault["effect"],
  choice: RequestChoice & Pick<RequestFault, "pattern" | "to" | "ms" | "error" | "carriedOut">,
): Promise<void> {
  const fault = { ...choice, id: nextId(cluster), effect, request: [choice.request].flat() };
  return cluster.setFaults({ ...cluster.faults(), requests: [...cluster.faults().requests, fault] });
}

/** Holds every write while `work` runs. Then every held request is discarded, and the other holds stay in force. */
export async function discardingWrites(cluster: Faulty, work: () => Promise<unknown>): Promise<void> {
  const own = { id: nextId(cluster), effect: "hold", request: ["Produce"] } as const;
  await cluster.setFaults({ ...cluster.faults(), requests: [own, ...cluster.faults().requests] });
  await work();
  await change(cluster, (fault) =>
    fault === own ? [] : fault.effect === "hold" ? { ...fault, round: own.id } : fault,
  );
}

export const isHolding = (cluster: Faulty): boolean =>
  cluster.faults().requests.some(({ effect }) => effect === "hold");

export const endRequestFaults = (cluster: Faulty, isOver: (fault: RequestFault) => boolean): Promise<void> =>
  change(cluster, (fault) => (isOver(fault) ? [] : fault));

/**
 * Delivers the held requests. A gate discards the requests of a hold that has simply gone, so each hold first becomes a
 * "release", and is removed only after that.
 */
export async function releaseRequests(cluster: Faulty): Promise<void> {
  await change(cluster, (fault) => (fault.effect === "hold" ? { ...fault, effect: "release" } : fault));
  await endRequestFaults(cluster, ({ effect }) => effect === "release");
}

/**
 * Decides whether a fault with `times` may touch one more request, and counts that request. The first `after` requests
 * pass untouched. The count is kept here and not in the gates, because it runs over all brokers.
 */
export function takeTurn(cluster: Faulty, id: number): boolean {
  const wanted = cluster.faults().requests.find((fault) => fault.id === id);
  if (!wanted?.times || wanted.effect === "release") return false;
  if (wanted.after) {
    void change(cluster, (fault) => (fault === wanted ? { ...fault, after: wanted.after! - 1 } : fault));
    return false;
  }
  const isSpent = wanted.times === 1 && wanted.effect === "fail";
  void change(cluster, (fault) => (fault !== wanted ? fault : isSpent ? [] : { ...fault, times: wanted.times! - 1 }));
  return true;
}

// The lab's side of request faults. The gate in front of each broker carries them out.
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

/** Of two faults that touch one request, the earlier acts. */
export function addRequestFault(
  cluster: Faulty,
  effect: RequestFault["effect"],
  choice: RequestChoice & Pick<RequestFault, "pattern" | "to" | "ms" | "error" | "carriedOut">,
): Promise<void> {
  const fault = { ...choice, id: nextId(cluster), effect, request: [choice.request].flat() };
  return cluster.setFaults({ ...cluster.faults(), requests: [...cluster.faults().requests, fault] });
}

/** Holds every write while `work` runs. Then all that is held is discarded, and the other holds go on. */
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

/** A gate discards what it holds for a fault that is gone, so it first hears that the hold is over. */
export async function releaseRequests(cluster: Faulty): Promise<void> {
  await change(cluster, (fault) => (fault.effect === "hold" ? { ...fault, effect: "release" } : fault));
  await endRequestFaults(cluster, ({ effect }) => effect === "release");
}

/** Uses up one of a fault's `times`, if one is left and `after` has run out. Gates ask the lab, since brokers cannot count together. */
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

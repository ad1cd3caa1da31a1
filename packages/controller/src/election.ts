import { NO_LEADER, type EventOf, type PartitionState } from "@tidemark/metadata";

export type ElectionKind = "clean" | "preferred" | "unclean";

export interface Election {
  readonly leader: number;
  readonly from: EventOf<"leader-elected">["from"];
}

export const isUnclean = ({ from }: Election): boolean => from === "last-known-leader" || from === "outside-isr";

/**
 * Chooses a partition's leader, or nobody. Logs are never compared, and the controller does not know their lengths:
 * an ISR member has every committed record, and of any other replica nothing can be said.
 */
export function electLeader(
  { replicas, isr, elr, leader: current, lastKnownLeader }: PartitionState,
  isActive: (broker: number) => boolean,
  kind: ElectionKind,
): Election | undefined {
  const active = replicas.filter(isActive);
  const inSync = active.filter((id) => isr.includes(id));
  if (kind === "preferred" && inSync[0] === replicas[0]) return { leader: replicas[0]!, from: "isr" };
  if (inSync.length > 0) return { leader: inSync.includes(current) ? current : inSync[0]!, from: "isr" };

  // Under the classic rules there are no eligible leader replicas, and no last known leader.
  if (isr.length === 0) {
    const eligible = active.find((id) => elr.includes(id));
    if (eligible !== undefined) return { leader: eligible, from: "elr" };
    if (elr.length === 0 && lastKnownLeader !== NO_LEADER && active.includes(lastKnownLeader)) {
      return { leader: lastKnownLeader, from: "last-known-leader" };
    }
  }
  return kind === "unclean" && active.length > 0 ? { leader: active[0]!, from: "outside-isr" } : undefined;
}

import { NO_LEADER, type EventOf, type PartitionState } from "@tidemark/metadata";

export type ElectionKind = "clean" | "preferred" | "unclean";

export interface Election {
  readonly leader: number;
  readonly from: EventOf<"leader-elected">["from"];
}

/** An election is unclean if its winner may lack committed records. */
export const isUnclean = ({ from }: Election): boolean => from === "last-known-leader" || from === "outside-isr";

/**
 * Chooses a partition's leader, or nobody. The controller never compares logs, and does not know their lengths. It
 * knows only that a member of the ISR has every committed record, and that any other replica may lack some.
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

  // The next two choices exist only under Kafka 4.1's rules. Under the classic rules `elr` and `lastKnownLeader` are
  // unset.
  if (isr.length === 0) {
    const eligible = active.find((id) => elr.includes(id));
    if (eligible !== undefined) return { leader: eligible, from: "elr" };
    if (elr.length === 0 && lastKnownLeader !== NO_LEADER && active.includes(lastKnownLeader)) {
      return { leader: lastKnownLeader, from: "last-known-leader" };
    }
  }
  return kind === "unclean" && active.length > 0 ? { leader: active[0]!, from: "outside-isr" } : undefined;
}

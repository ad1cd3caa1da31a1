// Turns causes into sentences. The sentences say only what happened. Whether another setting would have helped is for a
// replay to show.
import { brokerList, idList } from "@tidemark/wording";
import type { LossCause, Successor } from "./loss-causes.ts";

export interface DuplicateCause {
  /**
   * With "retry", one of tidemark's producers sent the record again. With "resent", another program did, and tidemark
   * cannot tell whether that was a retry.
   */
  readonly kind: "retry" | "resent";
  readonly appendedBy: number | null;
  readonly leaderEpoch: number;
  /** The errors that left open whether the first write had happened. */
  readonly errors: readonly string[];
}

export interface ResurrectionCause {
  readonly kind: "tombstone-missed";
  readonly leader: number;
  readonly tombstoneOffset: number;
}

function describeWrite({ ackedBy, acks, leaderEpoch, isr }: LossCause): string {
  const who = ackedBy === null ? "The leader" : `Broker ${ackedBy}`;
  const when = `in epoch ${leaderEpoch}${isr ? `, with the ISR ${idList(isr)}` : ""}`;
  if (acks === undefined) return `${who} appended the write ${when}.`;
  if (acks === "0") return `${who} appended the write ${when}; acks=0 waited for nobody.`;
  return `${who} acknowledged the write ${when}${acks === "1" ? "; acks=1 waited for no follower" : ""}.`;
}

function describeSuccessor({ kind, ackedBy }: LossCause, successor: Successor): string {
  const { broker, leaderEpoch, electedFrom, previousIsr = [], ledAlready, cut } = successor;
  const elected = `was elected for epoch ${leaderEpoch}`;
  const how = {
    isr: "from the ISR",
    elr: "as an eligible leader replica",
    "last-known-leader": "as the last known leader, since no replica was still eligible",
    "outside-isr": `from outside the ISR ${idList(previousIsr)}: an unclean election`,
  }[electedFrom ?? "isr"];
  switch (kind) {
    case "power-cut":
    case "disk-wiped":
      return `Broker ${broker} held it, came back from ${kind === "power-cut" ? "a power cut" : "losing its disk"} without it, and ${elected} ${how}.`;
    case "old-truncation":
      return `Broker ${broker} cut it off by truncating to ${cut!.how === "high-watermark" ? "its stale high watermark" : "another broker's log end"}, ${cut!.from}, and then ${elected} ${how}.`;
    case "unclean-election":
      return `Broker ${broker} lacked it, and ${elected} ${how}.`;
    case "unreplicated":
      return ledAlready
        ? `Broker ${broker} had already been elected for epoch ${leaderEpoch}, and broker ${ackedBy} had not yet heard of that.`
        : `Broker ${broker} had not fetched it yet when it ${elected} ${how}.`;
    case "diverged-replica":
      return `Broker ${broker} counted as in sync while it held another record at that offset, and ${elected} ${how}.`;
    default:
      return `Broker ${broker} led without it from epoch ${leaderEpoch} on, and nothing shows why.`;
  }
}

function describeWhereabouts({ truncatedOn = [], stillOn = [] }: LossCause): string[] {
  const to = new Set(truncatedOn.map((cut) => cut.to)).size === 1 ? ` to offset ${truncatedOn[0]!.to}` : "";
  const truncated = `Truncation${to} removed it from ${brokerList(truncatedOn.map(({ broker }) => broker))}.`;
  const kept = `It is still on ${brokerList(stillOn)}, where the leader's consumers do not see it.`;
  return [...(truncatedOn.length > 0 ? [truncated] : []), ...(stillOn.length > 0 ? [kept] : [])];
}

export function describeLoss(cause: LossCause): string {
  const { kind, acks, leaderEpoch, successor } = cause;
  if (kind === "never-arrived") {
    return acks === undefined
      ? "The command counted it as delivered, but no broker appended it. The command must print a value only once its write has succeeded, with acks=1 or all."
      : `With acks=${acks} the producer counted the write as delivered once it was sent. No broker appended it.`;
  }
  if (leaderEpoch === undefined)
    return "The write was stored, but is gone now. No replica's files show what became of it.";
  return [describeWrite(cause), describeSuccessorOf(cause), ...(successor ? describeWhereabouts(cause) : [])].join(" ");
}

/** The sentence of a cause that says how the record disappeared. */
export function describeSuccessorOf(cause: LossCause): string {
  if (cause.successor) return describeSuccessor(cause, cause.successor);
  if (cause.kind === "compaction")
    return "Compaction removed it, and the surviving log has no newer record of its key.";
  if (cause.kind === "aborted")
    return "Its producer was told that it was committed, but an abort marker follows it in the surviving log.";
  return "The leader's log does not hold it, and no change of leader explains that.";
}

export function describeDuplicate({ kind, appendedBy, leaderEpoch, errors }: DuplicateCause): string {
  const appended = `${appendedBy === null ? "the leader" : `broker ${appendedBy}`} appended it again in epoch ${leaderEpoch}`;
  if (kind === "resent") return `The command sent it more than once, and ${appended}.`;
  const after = errors.length > 0 ? ` after ${errors.join(" or ")}` : "";
  return `The write was stored, but the producer was not told so. It retried${after}, and ${appended}.`;
}

export const OVERTOOK = {
  cause: { kind: "overtook" },
  why: "It was stored ahead of a record that its producer had sent earlier.",
} as const;

export function describeResurrection({ leader, tombstoneOffset }: ResurrectionCause): string {
  return (
    `The tombstone at offset ${tombstoneOffset} deleted this key. Compaction removed the tombstone before broker ` +
    `${leader} had copied it, so that broker kept the old value, and it leads now.`
  );
}

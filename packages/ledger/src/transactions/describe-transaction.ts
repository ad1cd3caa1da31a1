import type { MarkerInLog } from "@tidemark/cluster";
import type { LossCause } from "../loss-causes.ts";
import { describeLoss, describeSuccessorOf } from "../describe-cause.ts";
import type { LostState } from "./lost-state.ts";

export type TransactionHarm = "torn" | "abortedRead" | "hanging";

/**
 * docs/verdicts.md says when each kind applies. `marker` is the marker that decides the records in the surviving log.
 */
export type TransactionCause =
  | { readonly kind: "records-lost"; readonly loss: LossCause }
  | { readonly kind: "marker-lost"; readonly loss: LossCause; readonly marker: MarkerInLog | undefined }
  | ({ readonly kind: "coordinator-lost"; readonly marker: MarkerInLog | undefined } & LostState)
  | { readonly kind: "contrary-marker"; readonly marker: MarkerInLog }
  | { readonly kind: "late-write" | "no-marker" | "read-uncommitted" };

const OUTCOMES = {
  open: "was never ended by its producer",
  committed: "was committed, as far as its producer knows",
  aborted: "was aborted, as far as its producer knows",
  unknown: "ended without its producer learning whether it was committed",
};

const HARMS: Record<TransactionHarm, string> = {
  torn: "A read_committed consumer gets only a part of it.",
  abortedRead: "A consumer gets these records all the same.",
  hanging:
    "It is still open here, so the last stable offset cannot advance, and read_committed consumers wait behind it.",
};

const named = ({ type, offset }: MarkerInLog): string => `the ${type} marker at offset ${offset}`;

function describeLostState({ broker, state, how }: LostState, marker: MarkerInLog | undefined): string {
  const held =
    state === "Ongoing"
      ? "that the transaction had written here"
      : `that the transaction was to ${state === "PrepareCommit" ? "commit" : "abort"}`;
  const after = { "power-cut": ", after a power cut", "disk-wiped": ", after losing its disk", unknown: "" }[how];
  const result = marker
    ? `So these records are decided by ${named(marker)}, which was not meant for them.`
    : "So no marker was ever written for these records.";
  return `The coordinator lost a part of its log. __transaction_state had recorded ${held}, but broker ${broker} became the coordinator without that record${after}. ${result}`;
}

function describeCause(cause: TransactionCause): string {
  switch (cause.kind) {
    case "records-lost":
      return `These records are gone. ${describeLoss(cause.loss)}`;
    case "marker-lost": {
      const later = cause.marker ? ` So ${named(cause.marker)}, which came later, decides them.` : "";
      return `The marker that followed these records is gone. ${describeSuccessorOf(cause.loss)}${later}`;
    }
    case "coordinator-lost":
      return describeLostState(cause, cause.marker);
    case "contrary-marker":
      return `These records are decided by ${named(cause.marker)}: a marker ends whatever its producer has open.`;
    case "late-write":
      return "The producer had given up on this write, and it was appended with no marker after it.";
    case "no-marker":
      return "No marker was ever written for these records.";
    case "read-uncommitted":
      return "The group reads with isolation.level=read_uncommitted, Kafka's default.";
  }
}

export function describeTransactionHarm(
  harm: TransactionHarm,
  { name, outcome }: { readonly name: string; readonly outcome: keyof typeof OUTCOMES },
  cause: TransactionCause,
): string {
  return `${name[0]!.toUpperCase()}${name.slice(1)} ${OUTCOMES[outcome]}. ${HARMS[harm]} ${describeCause(cause)}`;
}

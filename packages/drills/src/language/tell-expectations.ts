import type { Bound } from "@tidemark/cluster";
import type { APP_COUNTS, COUNT_NAMES, Expectations } from "./schema.ts";
import { describeBound } from "./step.ts";

/** Words a bound as "no records", "1 record" or "at least 2 records". */
function amount(bound: Bound, noun = "record"): string {
  const text = bound === 0 ? "no" : describeBound(bound);
  return `${text} ${noun}${/\b1$/.test(text) ? "" : "s"}`;
}

const COUNTS: Record<(typeof COUNT_NAMES)[number], (bound: Bound) => string> = {
  sent: (bound) => `${amount(bound)} to be sent`,
  acked: (bound) => `${amount(bound)} to be acknowledged`,
  refused: (bound) => `${amount(bound)} to be refused`,
  unknown: (bound) => `${amount(bound)} to have an unknown outcome`,
  lost: (bound) => `${amount(bound)} to be lost`,
  duplicated: (bound) => `${amount(bound)} to be duplicated`,
  reordered: (bound) => `${amount(bound)} to be out of order`,
  writtenUnacked: (bound) => `${amount(bound)} to be written though never acknowledged`,
  readThenLost: (bound) => `${amount(bound)} to be read and then lost`,
  diverged: (bound) => `the replicas to differ at ${amount(bound, "offset")}`,
  expired: (bound) => `${amount(bound)} to have expired`,
  unavailableMs: (bound) => `the longest wait for a write to be ${describeBound(bound)} ms`,
  readTwice: (bound) => `the group to read ${amount(bound)} twice`,
  skipped: (bound) => `the group to skip ${amount(bound)}`,
  revoked: (bound) => `members to give up ${amount(bound, "partition")} in rebalances`,
  stoppedMs: (bound) => `the longest stop for a rebalance to be ${describeBound(bound)} ms`,
  compacted: (bound) => `${amount(bound)} to be compacted away`,
  resurrected: (bound) => `${amount(bound, "deleted key")} to be back`,
  torn: (bound) => `${amount(bound, "transaction")} to be torn`,
  abortedRead: (bound) => `${amount(bound, "aborted record")} to be read`,
  hanging: (bound) => `${amount(bound, "partition")} to hang`,
};

const OF_APP: Record<(typeof APP_COUNTS)[number], (bound: Bound) => string> = {
  handled: (bound) => `to handle ${amount(bound)}`,
  missed: (bound) => `to miss ${amount(bound)}`,
  handledTwice: (bound) => `to handle ${amount(bound)} twice`,
  deadLettered: (bound) => `to dead-letter ${amount(bound)}`,
  outOfOrder: (bound) => `to handle ${amount(bound)} out of order`,
  restarts: (bound) => `to need ${amount(bound, "restart")}`,
};

/** An `expect` step as a sentence. */
export function tellExpectations({ errors = {}, apps = {}, ...counts }: Expectations): string {
  const parts = [
    ...Object.entries(counts).map(([name, bound]) => COUNTS[name as keyof typeof COUNTS](bound)),
    ...Object.entries(errors).map(([name, bound]) => `${amount(bound, "attempt")} to end in ${name}`),
    ...Object.entries(apps).flatMap(([app, own]) =>
      Object.entries(own).map(([name, bound]) => `${app} ${OF_APP[name as keyof typeof OF_APP](bound)}`),
    ),
  ];
  return `expect ${parts.join(", and ") || "nothing"}`;
}

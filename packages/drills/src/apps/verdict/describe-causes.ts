// Puts each cause of harm to an app's records into sentences.
import type { MessageFailure } from "@tidemark/metadata";
import { ACKS_ALL } from "@tidemark/protocol";
import { seconds } from "@tidemark/wording";
import { kindOfDestination } from "../../language/app-spec.ts";
import type { Incident, DisorderCause, ResendTrigger, MissCause, HandledTwiceCause } from "./app-causes.ts";

const HOW = { killed: "was killed", stopped: "got SIGTERM", exited: "exited", paused: "was paused" };

const RESEND_TRIGGERS: Record<ResendTrigger, string> = {
  "drop-acks": "acknowledgements began to vanish",
  "leader-elected": "the topic changed its leader",
  "request-held": "a write was held",
  release: "held requests were released",
  "request-failed": "a write was appended and answered with an error",
};

const tell = ({ instance, how, atMs }: Incident): string => `${instance} ${HOW[how]} at ${seconds(atMs)}`;

function tellFailure(to: string, how: MessageFailure): string {
  if (typeof how === "number") return `A call to ${to} was answered with ${how}`;
  return {
    reset: `The connection to ${to} was reset`,
    outage: `${to} began to refuse connections`,
    unanswered: `An answer of ${to} was lost with its connection`,
  }[how];
}

function outputIn(destination: string): string {
  const [call, row] = [destination.replace("calls", "call"), destination.replace("stored rows ", "row in store ")];
  const names = {
    topic: `output in ${destination}`,
    lines: "line",
    api: call,
    store: row === destination ? "row" : row,
  };
  return names[kindOfDestination(destination)];
}

export function describeMiss(cause: MissCause): string {
  const { committedAtMs, written, destination } = cause;
  const committed =
    committedAtMs === null ? "The app went past its offset" : `Its offset was committed at ${seconds(committedAtMs)}`;
  const output = `${written === 0 ? "its" : "a further"} ${outputIn(destination)}`;
  switch (cause.kind) {
    case "committed-early":
      if (cause.during === "shutdown")
        return `${tell(cause)}. ${committed}, as it shut down, and ${output} never came.`;
      return `${committed}${cause.during ? ", in a rebalance" : ""}; ${output} had not been written when ${tell(cause)}.`;
    case "committed-anyway":
      return `${tell(cause)}, and ${output} had not been written. ${committed} all the same.`;
    case "no-commit-to-resume":
      return `The partition had no commit when ${tell(cause)}, so auto.offset.reset chose where to go on. ${committed}, and ${output} had not been written.`;
    case "offset-reset":
      return `The app's position, offset ${cause.from}, was out of range at ${seconds(cause.atMs)}, so auto.offset.reset chose where to go on. This record was still in the log, and ${output} never came.`;
    case "dropped-in-rebalance":
      return `The app was told to give up other partitions at ${seconds(cause.atMs)}, and went on with later records of this one. ${committed}, and ${output} never came.`;
    case "output-lost":
      return cause.acks === ACKS_ALL
        ? `${committed}. Broker ${cause.broker} acknowledged ${output} with acks=all, and the cluster lost it.`
        : `${committed}. Broker ${cause.broker} took ${output} with acks=${cause.acks}, and did not keep it.`;
    case "output-aborted":
      return `${committed}, and the transaction that was to hold ${output} was aborted.`;
    case "dropped-as-duplicate":
      return `${committed}. The app sent ${output} under a sequence number that it had used for another record, so broker ${cause.broker} dropped the write as a duplicate, and acknowledged it.`;
    case "write-refused":
      return `A write was answered with ${cause.error} at ${seconds(cause.atMs)}. ${committed}, and ${output} never came.`;
    case "error-ignored":
      return `${tellFailure(cause.to, cause.how)} at ${seconds(cause.atMs)}. ${committed}, and ${output} never came.`;
    case "key-reused":
      return `${committed}. The app sent ${output} with an Idempotency-Key that it had used for another record, so the API dropped it.`;
    case "undeclared-topic":
      return `${committed}, and ${output} never came. The record went to ${cause.topic}, which --dead-letter does not name.`;
    case "passed-over":
      return `${committed}, and ${output} had not been written.`;
  }
}

export function describeRepeat(cause: HandledTwiceCause): string {
  const output = `Its ${outputIn(cause.destination)}`;
  const uncommitted = `${output} was written, but its offset had not been committed when`;
  switch (cause.kind) {
    case "not-committed":
      return `${uncommitted} ${tell(cause)}, so it was read again.`;
    case "landed-late":
      return `${output} was on its way when ${tell(cause)}. The record was read again, and both tries took effect.`;
    case "taken-over":
      return `${tell(cause)}, and lost its place in the group. The record was handled on both sides of that rebalance.`;
    case "rebalanced":
      return `${uncommitted} the group rebalanced at ${seconds(cause.atMs)}, so it was read again.`;
    case "commit-refused":
      return `${output} was written, and written again after a commit was refused at ${seconds(cause.atMs)}.`;
    case "resent":
      return `${output} was stored again after ${RESEND_TRIGGERS[cause.after]} at ${seconds(cause.atMs)}. A producer that cannot tell whether a write was stored sends it again.`;
    case "retried":
      return `${output} came again after ${cause.wasHeld ? `a message to ${cause.to} was held` : `an answer of ${cause.to} was lost`} at ${seconds(cause.atMs)}. The app could not tell that its first try had taken effect.`;
    case "write-repeated":
      return `${output} was written, and written again after another write was refused at ${seconds(cause.atMs)}.`;
    case "unknown":
      return `${output} came more often than one handling gives, and no crash, rebalance or lost answer explains that.`;
  }
}

export const describeDisorder = ({ destination }: DisorderCause): string =>
  `Its ${outputIn(destination)} came before the output of an earlier record.`;

// Turns the causes of a group's skipped and repeated records into sentences.
import type { Jump, RepeatCause, ResetReason, SkipCause } from "./group-causes.ts";

function describeReason(reason: ResetReason, { from }: Jump): string {
  return {
    "no-commit": "The group had no commit for this partition.",
    "commit-expired": `The group's commit at offset ${from} had expired, by offsets.retention.minutes.`,
    "commit-lost": `A coordinator had acknowledged the group's commit at offset ${from}, but __consumer_offsets no longer had it.`,
    "out-of-range": `The group's position, offset ${from}, was out of range in the leader's log.`,
  }[reason];
}

export function describeSkip(cause: SkipCause): string {
  switch (cause.kind) {
    case "expired":
      return "Retention deleted it from the start of the log before the group had read it.";
    case "deleted":
      return "A client's DeleteRecords removed it from the start of the log before the group had read it.";
    case "topic-deleted":
      return "Its topic was deleted before the group had read it.";
    case "reset":
      return `${describeReason(cause.reason, cause)} By auto.offset.reset=latest, member ${cause.member} went to the end, offset ${cause.to}, although this record was still in the log.`;
    case "earlier-topic":
      return `Member ${cause.member} kept its position, offset ${cause.position}, from the deleted topic of this name. The new topic had grown that far by the member's next fetch, so the member noticed nothing.`;
    case "committed-past":
      return `Member ${cause.member} committed past all the records that its last poll had returned, and ended before it got to this record.`;
    case "passed-over":
      return "The group had passed this offset in a log that was then cut back, and this record took the offset later. The group did not go back.";
    case "unknown":
      return "The group has not got this far.";
  }
}

const ENDINGS = { crash: "crashed", leave: "left", rebalance: "lost the partition in a rebalance" };

export function describeRepeat(cause: RepeatCause): string {
  switch (cause.kind) {
    case "uncommitted": {
      const ending = cause.endedBy
        ? `, and ${ENDINGS[cause.endedBy]} before a commit covered it`
        : ", and no commit covered it";
      return `Member ${cause.reader} had read it${ending}. Member ${cause.member} then began at offset ${cause.to}.`;
    }
    case "commit-expired":
    case "commit-lost":
    case "out-of-range":
      return `${describeReason(cause.kind, cause)} So member ${cause.member} went back to offset ${cause.to}.`;
    case "overlap":
      return `Member ${cause.slow} had polled it but not yet processed it when the group gave the partition to member ${cause.successor}, so both read it.`;
    case "duplicate":
      return "Its producer had stored it twice, and the group read both copies.";
    case "truncation":
      return "The group went back because a new leader lacked records that the group had read. A later leader had this record again.";
    case "unknown":
      return "Nothing shows why the group went back to this record.";
  }
}

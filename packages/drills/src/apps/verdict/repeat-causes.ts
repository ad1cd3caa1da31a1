// Finds out why an app handled a record twice: either it read the record again, or it wrote one output again.
import type { ClusterEvent } from "@tidemark/metadata";
import { kindOfDestination } from "../../language/app-spec.ts";
import { outputsIn, type Input } from "../app-records.ts";
import type { HandledTwiceCause, Repeat } from "./app-causes.ts";
import { commitPast } from "./app-history.ts";
import { incidentOf, msIntoDrill, SLACK_MS, type CauseEvidence } from "./cause-evidence.ts";

/** A fault that began up to this long before an output can still be what made the app retry. */
const RETRY_WINDOW_MS = 10_000;

export function causeOfRepeat(history: CauseEvidence, input: Input, destination: string): HandledTwiceCause {
  const outputs = outputsIn(input, destination);
  const firstAt = outputs.reduce((time, { seenAt, notBefore }) => Math.min(time, notBefore ?? seenAt), Infinity);
  const lastAt = outputs.reduce((time, { seenAt }) => Math.max(time, seenAt), 0);
  const late = kindOfDestination(destination) === "topic" ? undefined : landedLate(history, input, firstAt);
  const repeat =
    late ?? readAgain(history, input, firstAt, lastAt) ?? writtenAgain(history, input, destination, firstAt, lastAt);
  return { ...(repeat ?? { kind: "unknown" }), destination };
}

/** A message to a dependency was held while its sender died, and took effect when it was released later. */
function landedLate(history: CauseEvidence, input: Input, firstAt: number): Repeat | undefined {
  const held = history.events.find(({ kind, time }) => kind === "message-held" && time >= input.sentAt);
  const end = history.events.find(
    (event) =>
      event.kind === "action" &&
      ["release", "heal", "discard"].includes(event.action) &&
      event.time >= (held?.time ?? Infinity),
  );
  if (end?.kind !== "action" || end.action !== "release") return undefined;
  const death = history.ends.find(({ time }) => time >= held!.time && time <= end.time);
  // An output that had come before the hold is not the one that was held.
  return death && firstAt >= held!.time ? { kind: "landed-late", ...incidentOf(history, death) } : undefined;
}

/** The app was given the record twice. */
function readAgain(history: CauseEvidence, input: Input, firstAt: number, lastAt: number): Repeat | undefined {
  const committedAt = commitPast(history, input)?.time ?? Infinity;
  const ended = history.ends.find(({ until }) => until >= firstAt - SLACK_MS && until < committedAt && until <= lastAt);
  if (ended) return { kind: "not-committed", ...incidentOf(history, ended) };

  const rebalances = history.events.filter((event) => event.kind === "group-settled" && event.group === history.group);
  // A resumed instance goes on with the records that it had fetched, so both outputs may come after its pause.
  const paused = history.interruptions
    .filter(
      ({ how, time, until }) => how === "paused" && time <= Math.min(lastAt, committedAt) && input.seenAt <= until,
    )
    .find(({ time, until }) => rebalances.some((one) => one.time > time && one.time < until));
  if (paused) return { kind: "taken-over", ...incidentOf(history, paused) };
  const isInGap = ({ time }: ClusterEvent): boolean =>
    time >= firstAt - SLACK_MS && time <= Math.min(lastAt, committedAt);
  const rebalance = rebalances.find((event) => event.time >= firstAt && isInGap(event));
  if (rebalance) return { kind: "rebalanced", atMs: msIntoDrill(history, rebalance.time) };
  const refusal = history.events.find(
    (event) => event.kind === "request-failed" && event.request.endsWith("OffsetCommit") && isInGap(event),
  );
  return refusal && { kind: "commit-refused", atMs: msIntoDrill(history, refusal.time) };
}

/** The app wrote the output twice. */
function writtenAgain(
  history: CauseEvidence,
  input: Input,
  destination: string,
  firstAt: number,
  lastAt: number,
): Repeat | undefined {
  const since = Math.min(firstAt - RETRY_WINDOW_MS, input.seenAt);
  const latestFirst = history.events.filter(({ time }) => time >= since && time <= lastAt).reverse();
  const retry =
    kindOfDestination(destination) === "topic"
      ? resentWrite(history, latestFirst, destination)
      : retriedMessage(history, latestFirst);
  if (retry) return retry;
  const refusal = history.events.find(
    (event) =>
      ["request-failed", "message-failed"].includes(event.kind) &&
      event.time >= input.seenAt - SLACK_MS &&
      event.time <= lastAt,
  );
  return refusal && { kind: "write-repeated", atMs: msIntoDrill(history, refusal.time) };
}

/** A message to a dependency was held or left unanswered, so the app could not know that it had taken effect. */
function retriedMessage(history: CauseEvidence, events: readonly ClusterEvent[]): Repeat | undefined {
  for (const event of events) {
    const wasHeld = event.kind === "message-held";
    if (wasHeld || (event.kind === "message-failed" && event.how === "unanswered")) {
      return { kind: "retried", to: event.to, wasHeld, atMs: msIntoDrill(history, event.time) };
    }
  }
  return undefined;
}

/** Something kept the producer from learning that its write was stored. */
function resentWrite(history: CauseEvidence, events: readonly ClusterEvent[], destination: string): Repeat | undefined {
  for (const event of events) {
    const isOwn = "topics" in event && event.request === "Produce" && event.topics.includes(destination);
    const after =
      (event.kind === "action" && event.action === "drop-acks" && "drop-acks") ||
      (event.kind === "leader-elected" && event.topic === destination && event.leaderEpoch > 0 && event.kind) ||
      (event.kind === "request-held" && isOwn && event.kind) ||
      (event.kind === "action" && event.action === "release" && "release") ||
      (event.kind === "request-failed" && isOwn && event.carriedOut === true && event.kind);
    if (after) return { kind: "resent", after, atMs: msIntoDrill(history, event.time) };
  }
  return undefined;
}

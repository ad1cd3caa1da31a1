// Finds out why an app missed a record, from the order of its commits, its writes and the faults.
import { DRILL_CLIENT_ID } from "@tidemark/cluster";
import type { ClusterEvent, EventOf } from "@tidemark/metadata";
import { ACKS_ALL, type TopicPartition } from "@tidemark/protocol";
import type { FailedMessage } from "../../dependencies/dependency.ts";
import { outputsIn, type Input } from "../app-records.ts";
import type { Miss, MissCause } from "./app-causes.ts";
import { commitPast } from "./app-history.ts";
import { incidentOf, msIntoDrill, SLACK_MS, type CauseEvidence } from "./cause-evidence.ts";

type WriteAnswer = EventOf<"write-answered">;

export function causeOfMiss(history: CauseEvidence, input: Input, destination: string): MissCause {
  const commit = commitPast(history, input);
  return {
    ...findMiss(history, input, destination),
    destination,
    written: outputsIn(input, destination).length,
    committedAtMs: commit ? msIntoDrill(history, commit.time) : null,
  };
}

/** Tries the causes in turn, those with the most direct evidence first. */
function findMiss(history: CauseEvidence, input: Input, destination: string): Miss {
  const topic = history.detours.find((one) => input.outputs.has(one));
  if (topic !== undefined) return { kind: "undeclared-topic", topic };
  const answers = (history.answers.get(input.token) ?? []).filter((answer) => answer.topic === destination);
  if (outputsIn(input, destination).length === 0) {
    if (history.droppedCalls?.get(destination)?.has(input.token)) return { kind: "key-reused" };
    const lost = lostAfterAcknowledgement(history, answers);
    if (lost) return lost;
  }
  const isUntried = answers.length === 0 && !history.failures.some(({ tokens }) => tokens.includes(input.token));
  const skipped = isUntried ? (skippedByReset(history, input) ?? droppedInRebalance(history, input)) : undefined;
  return skipped ?? neverWritten(history, input, answers);
}

/** The app was told that the output was stored, and yet no consumer sees it. */
function lostAfterAcknowledgement(history: CauseEvidence, answers: readonly WriteAnswer[]): Miss | undefined {
  const ack = answers.findLast(({ error }) => error === null);
  if (ack === undefined) return undefined;
  const [broker, { acks }] = [Number(ack.node), ack];
  const isSameBatch = (other: Pick<WriteAnswer, "topic" | "partition" | "producerId" | "baseSequence">): boolean =>
    (["topic", "partition", "producerId", "baseSequence"] as const).every((field) => other[field] === ack[field]);
  const wasDropped = history.events.some((event) => event.kind === "duplicate-dropped" && isSameBatch(event));
  // Inside a transaction, the dropped write may have been a real retry, and the abort is what removed the output.
  if (ack.isTransactional) return { kind: "output-aborted", broker };
  return wasDropped && acks === ACKS_ALL
    ? { kind: "dropped-as-duplicate", broker }
    : { kind: "output-lost", broker, acks };
}

/** The app's position went out of range while the record was still in the log, and the reset jumped over the record. */
function skippedByReset(history: CauseEvidence, input: Input): Miss | undefined {
  const committedAt = commitPast(history, input)?.time ?? Infinity;
  const outOfRange = history.events
    .filter((event) => event.kind === "offset-out-of-range")
    .filter(({ topic, partition }) => topic === history.spec.reads && partition === input.partition)
    .filter(
      ({ clientId, time }) => !clientId?.startsWith(DRILL_CLIENT_ID) && time >= input.sentAt && time <= committedAt,
    )
    .find(({ logStartOffset, leo }) => logStartOffset <= input.offset && input.offset < leo);
  // If the app handled anything that was in the log then, it had reset to the start, and the reset is not the cause.
  const isHandled = ({ partition, offset, outputs }: Input): boolean =>
    partition === input.partition &&
    offset >= outOfRange!.logStartOffset &&
    offset < outOfRange!.leo &&
    outputs.size > 0;
  if (outOfRange === undefined || history.inputs.some(isHandled)) return undefined;
  return { kind: "offset-reset", from: outOfRange.offset, atMs: msIntoDrill(history, outOfRange.time) };
}

/**
 * Under the consumer protocol, the member that owned the record's partition had other partitions revoked. It dropped
 * the work that it had fetched, and went on with later records of this partition.
 */
function droppedInRebalance(history: CauseEvidence, input: Input): Miss | undefined {
  const committedAt = commitPast(history, input)?.time ?? Infinity;
  const moves = history.events
    .filter((event) => event.kind === "member-assigned")
    .filter(({ group, time }) => group === history.group && time <= committedAt);
  const isOwnPartition = ({ topic, partition }: TopicPartition): boolean =>
    topic === history.spec.reads && partition === input.partition;
  const assignment = moves.findLast(({ given }) => given.some(isOwnPartition));
  const revocation = moves.find(
    ({ member, taken, time }) =>
      member === assignment?.member && time >= Math.max(assignment.time, input.sentAt) && taken.length > 0,
  );
  if (revocation === undefined || revocation.taken.some(isOwnPartition)) return undefined;
  const wentOn = ({ partition, offset, outputs }: Input): boolean =>
    partition === input.partition &&
    offset > input.offset &&
    [...outputs.values()].flat().some(({ seenAt }) => seenAt >= revocation.time && seenAt <= committedAt + SLACK_MS);
  return history.inputs.some(wentOn)
    ? { kind: "dropped-in-rebalance", atMs: msIntoDrill(history, revocation.time) }
    : undefined;
}

/** No output was acknowledged. This finds what kept the app from writing one before it committed. */
function neverWritten(history: CauseEvidence, input: Input, answers: readonly WriteAnswer[]): Miss {
  const { ends, events } = history;
  const commit = commitPast(history, input);
  const committedAt = commit?.time ?? Infinity;
  const isBeforeCommit = ({ time }: ClusterEvent): boolean => time >= input.seenAt - SLACK_MS && time <= committedAt;
  const abort = events.find(
    (event) => event.kind === "transaction-changed" && event.state === "PrepareAbort" && isBeforeCommit(event),
  );
  if (abort && answers.every(({ isTransactional }) => isTransactional)) {
    return { kind: "output-aborted", broker: Number((answers[0] ?? abort).node) };
  }

  const refusals = answers.filter(({ error, time }) => error !== null && time <= committedAt);
  const endBefore = ends.findLast(({ until }) => until < committedAt);
  const endAfter = ends.find(({ until }) => until >= committedAt);
  const isStopping = endAfter?.how === "stopped" && endAfter.time <= committedAt;
  const during = isStopping ? "shutdown" : isRebalancing(history, committedAt) ? "rebalance" : undefined;
  // A failed message from before an instance's own end cannot be an error that it ignored, since that process never
  // went on to commit. The end of another instance says nothing about that.
  const ownEnd = ends.findLast(
    ({ until, instance }) => until < committedAt && instance === (endAfter?.instance ?? instance),
  );
  const failures = failuresOf(history, input, committedAt).filter(({ until }) => until >= (ownEnd?.until ?? 0));
  if (refusals.length === 0 && failures.length > 0) {
    const { to, how, time } = failures[0]!;
    return { kind: "error-ignored", to, how, atMs: msIntoDrill(history, time) };
  }
  // Exactly one refusal means that the app did not retry. It would then have missed the record at any time, so the
  // shutdown or rebalance is not the cause.
  if (endAfter && during && refusals.length !== 1)
    return { kind: "committed-early", during, ...incidentOf(history, endAfter) };
  const isFirstCommit = history.commits.find(({ partition }) => partition === input.partition) === commit;
  // After one refusal, a client may fail the writes that wait behind it without sending them.
  const refusal =
    refusals[0] ??
    events
      .filter((event) => event.kind === "request-failed")
      .find((event) => endAfter === undefined && event.request === "Produce" && isBeforeCommit(event));
  if (refusal) return { kind: "write-refused", error: refusal.error!, atMs: msIntoDrill(history, refusal.time) };
  if (endBefore && isFirstCommit) return { kind: "no-commit-to-resume", ...incidentOf(history, endBefore) };
  if (endAfter) return { kind: "committed-early", ...incidentOf(history, endAfter) };
  if (commit && endBefore && endBefore.until >= input.seenAt - SLACK_MS) {
    return { kind: "committed-anyway", ...incidentOf(history, endBefore) };
  }
  return { kind: "passed-over" };
}

/**
 * The messages to dependencies that failed before `end` and held the record's token. If there are none, it returns the
 * failed messages without any token, which may have been part of the work on this record.
 */
function failuresOf(history: CauseEvidence, { token, sentAt }: Input, end: number): FailedMessage[] {
  const failures = history.failures.filter(({ time, until }) => until >= sentAt && time <= end);
  const own = failures.filter(({ tokens }) => tokens.includes(token));
  return own.length > 0 ? own : failures.filter(({ tokens }) => tokens.length === 0);
}

function isRebalancing(history: CauseEvidence, time: number): boolean {
  const last = history.events.findLast(
    (event) =>
      (event.kind === "group-rebalancing" || event.kind === "group-settled") &&
      event.group === history.group &&
      event.time <= time,
  );
  return last?.kind === "group-rebalancing";
}

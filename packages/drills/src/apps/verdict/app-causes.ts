// Why an app missed or repeated a record: from what befell it, what it was told of its writes, and when it committed.
import { DRILL_CLIENT_ID } from "@tidemark/cluster";
import type { ClusterEvent, EventOf, MessageFailure } from "@tidemark/metadata";
import { ACKS_ALL, type TopicPartition } from "@tidemark/protocol";
import type { FailedMessage } from "../../dependencies/dependency.ts";
import { kindOfDestination } from "../../language/app-spec.ts";
import { commitPast, type AppHistory, type Interruption } from "./app-history.ts";
import { outputsIn, type Input } from "../app-records.ts";

/** Records and outputs are seen by polling, so their times can be this late. */
const SLACK_MS = 1000;
/** How long before an output a fault can begin and still be what made its producer retry. */
const RETRY_WINDOW_MS = 10_000;

/** Times are milliseconds since the drill began. */
export type Befell = Pick<Interruption, "instance" | "how"> & { readonly atMs: number };

type Miss =
  | ({ readonly kind: "committed-early"; readonly during?: "shutdown" | "rebalance" } & Befell)
  | ({ readonly kind: "committed-anyway" | "no-commit-to-resume" } & Befell)
  | { readonly kind: "output-lost"; readonly broker: number; readonly acks: number }
  | { readonly kind: "output-aborted" | "dropped-as-duplicate"; readonly broker: number }
  | { readonly kind: "write-refused"; readonly error: string; readonly atMs: number }
  | { readonly kind: "error-ignored"; readonly to: string; readonly how: MessageFailure; readonly atMs: number }
  | { readonly kind: "offset-reset"; readonly from: number; readonly atMs: number }
  | { readonly kind: "dropped-in-rebalance"; readonly atMs: number }
  | { readonly kind: "key-reused" }
  | { readonly kind: "undeclared-topic"; readonly topic: string }
  | { readonly kind: "passed-over" };

/** `destination` is the first that lacks an output, and has `written` of them. */
export type MissCause = Miss & {
  readonly destination: string;
  readonly written: number;
  readonly committedAtMs: number | null;
};

export type Doubt = "drop-acks" | "leader-elected" | "request-held" | "release" | "request-failed";

type Repeat =
  | ({ readonly kind: "not-committed" | "taken-over" | "landed-late" } & Befell)
  | { readonly kind: "resent"; readonly after: Doubt; readonly atMs: number }
  | { readonly kind: "retried"; readonly to: string; readonly wasHeld: boolean; readonly atMs: number }
  | { readonly kind: "rebalanced" | "commit-refused" | "write-repeated"; readonly atMs: number }
  | { readonly kind: "unknown" };

export type RepeatCause = Repeat & { readonly destination: string };

/** The record's output lies ahead of that of an earlier record. */
export interface DisorderCause {
  readonly kind: "overtook";
  readonly destination: string;
}

type Answer = EventOf<"write-answered">;

/** Explains the harm to one app's records. `detours` are the topics to which it sends only some of them. */
export class Causes {
  private readonly events: readonly ClusterEvent[];
  /** The ends of its processes. */
  private readonly ends: readonly Interruption[];

  constructor(
    private readonly history: AppHistory,
    private readonly detours: readonly string[],
  ) {
    this.events = history.events.filter(({ kind }) => kind !== "write-answered" && kind !== "request-seen");
    this.ends = history.interruptions.filter(({ how }) => how !== "paused");
  }

  ofMiss(input: Input, destination: string): MissCause {
    const commit = commitPast(this.history, input);
    const written = outputsIn(input, destination).length;
    const answers = (this.history.answers.get(input.token) ?? []).filter(({ topic }) => topic === destination);
    const topic = this.detours.find((one) => input.outputs.has(one));
    const isUntried = answers.length === 0 && !this.history.failures.some(({ tokens }) => tokens.includes(input.token));
    const miss: Miss =
      (topic === undefined ? undefined : { kind: "undeclared-topic", topic }) ??
      (written === 0 && this.history.droppedCalls?.get(destination)?.has(input.token)
        ? { kind: "key-reused" }
        : undefined) ??
      (written === 0 ? this.ofAcknowledged(answers) : undefined) ??
      (isUntried ? (this.ofReset(input) ?? this.ofKeptPartition(input)) : undefined) ??
      this.ofUnwritten(input, answers);
    return { ...miss, destination, written, committedAtMs: commit ? this.since(commit.time) : null };
  }

  ofRepeat(input: Input, destination: string): RepeatCause {
    const outputs = outputsIn(input, destination);
    const first = outputs.reduce((time, { seenAt, notBefore }) => Math.min(time, notBefore ?? seenAt), Infinity);
    const again = outputs.reduce((time, { seenAt }) => Math.max(time, seenAt), 0);
    const late = kindOfDestination(destination) === "topic" ? undefined : this.ofLateMessage(input, first);
    const repeat = late ?? this.ofReread(input, first, again) ?? this.ofRewrite(input, destination, first, again);
    return { ...(repeat ?? { kind: "unknown" }), destination };
  }

  /** The app was told that the output was stored, and yet no consumer sees it. */
  private ofAcknowledged(answers: readonly Answer[]): Miss | undefined {
    const ack = answers.findLast(({ error }) => error === null);
    if (ack === undefined) return undefined;
    const [broker, { acks }] = [Number(ack.node), ack];
    const isSameBatch = (other: Pick<Answer, "topic" | "partition" | "producerId" | "baseSequence">): boolean =>
      (["topic", "partition", "producerId", "baseSequence"] as const).every((field) => other[field] === ack[field]);
    const wasDropped = this.events.some((event) => event.kind === "duplicate-dropped" && isSameBatch(event));
    // In a transaction, a drop may be a true retry of a write that was aborted later.
    if (ack.isTransactional) return { kind: "output-aborted", broker };
    return wasDropped && acks === ACKS_ALL
      ? { kind: "dropped-as-duplicate", broker }
      : { kind: "output-lost", broker, acks };
  }

  /** The app's position fell out of the log while the record was in it, and the app never got to the record. */
  private ofReset(input: Input): Miss | undefined {
    const committedAt = commitPast(this.history, input)?.time ?? Infinity;
    const jump = this.events
      .filter((event) => event.kind === "offset-out-of-range")
      .filter(({ topic, partition }) => topic === this.history.spec.reads && partition === input.partition)
      .filter(
        ({ clientId, time }) => !clientId?.startsWith(DRILL_CLIENT_ID) && time >= input.sentAt && time <= committedAt,
      )
      .find(({ logStartOffset, leo }) => logStartOffset <= input.offset && input.offset < leo);
    // An app that went back to the start of the log has handled some of what lay there.
    const isHandled = ({ partition, offset, outputs }: Input): boolean =>
      partition === input.partition && offset >= jump!.logStartOffset && offset < jump!.leo && outputs.size > 0;
    if (jump === undefined || this.history.inputs.some(isHandled)) return undefined;
    return { kind: "offset-reset", from: jump.offset, atMs: this.since(jump.time) };
  }

  /** Under the consumer protocol, its owner lost other partitions, and then went on with later records of this one. */
  private ofKeptPartition(input: Input): Miss | undefined {
    const { history } = this;
    const committedAt = commitPast(history, input)?.time ?? Infinity;
    const moves = this.events
      .filter((event) => event.kind === "member-assigned")
      .filter(({ group, time }) => group === history.group && time <= committedAt);
    const isIts = ({ topic, partition }: TopicPartition): boolean =>
      topic === history.spec.reads && partition === input.partition;
    const gift = moves.findLast(({ given }) => given.some(isIts));
    const loss = moves.find(
      ({ member, taken, time }) =>
        member === gift?.member && time >= Math.max(gift.time, input.sentAt) && taken.length > 0,
    );
    if (loss === undefined || loss.taken.some(isIts)) return undefined;
    const wentOn = ({ partition, offset, outputs }: Input): boolean =>
      partition === input.partition &&
      offset > input.offset &&
      [...outputs.values()].flat().some(({ seenAt }) => seenAt >= loss.time && seenAt <= committedAt + SLACK_MS);
    return history.inputs.some(wentOn) ? { kind: "dropped-in-rebalance", atMs: this.since(loss.time) } : undefined;
  }

  private ofUnwritten(input: Input, answers: readonly Answer[]): Miss {
    const { history, ends, events } = this;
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
    const [before, after] = [
      ends.findLast(({ until }) => until < committedAt),
      ends.find(({ until }) => until >= committedAt),
    ];
    const isStopping = after?.how === "stopped" && after.time <= committedAt;
    const during = isStopping ? "shutdown" : this.isRebalancing(committedAt) ? "rebalance" : undefined;
    // An instance that ended after its failure did not go on to commit. Another's end says nothing of that.
    const ownEnd = ends.findLast(
      ({ until, instance }) => until < committedAt && instance === (after?.instance ?? instance),
    );
    const failures = this.failuresOf(input, committedAt).filter(({ until }) => until >= (ownEnd?.until ?? 0));
    if (refusals.length === 0 && failures.length > 0) {
      const { to, how, time } = failures[0]!;
      return { kind: "error-ignored", to, how, atMs: this.since(time) };
    }
    // An app that does not retry a refused write would have passed the record at any other time too.
    if (after && during && refusals.length !== 1) return { kind: "committed-early", during, ...this.befell(after) };
    const isFirst = history.commits.find(({ partition }) => partition === input.partition) === commit;
    // After one refusal, a client may fail the writes that wait behind it without sending them.
    const refusal =
      refusals[0] ??
      events
        .filter((event) => event.kind === "request-failed")
        .find((event) => after === undefined && event.request === "Produce" && isBeforeCommit(event));
    if (refusal) return { kind: "write-refused", error: refusal.error!, atMs: this.since(refusal.time) };
    if (before && isFirst) return { kind: "no-commit-to-resume", ...this.befell(before) };
    if (after) return { kind: "committed-early", ...this.befell(after) };
    if (commit && before && before.until >= input.seenAt - SLACK_MS) {
      return { kind: "committed-anyway", ...this.befell(before) };
    }
    return { kind: "passed-over" };
  }

  /** The failed messages up to `end` that held the record's token, or else those that may have been part of its work. */
  private failuresOf({ token, sentAt }: Input, end: number): FailedMessage[] {
    const failures = this.history.failures.filter(({ time, until }) => until >= sentAt && time <= end);
    const own = failures.filter(({ tokens }) => tokens.includes(token));
    return own.length > 0 ? own : failures.filter(({ tokens }) => tokens.length === 0);
  }

  /** A message was held while its sender died, and was released later. */
  private ofLateMessage(input: Input, first: number): Repeat | undefined {
    const held = this.events.find(({ kind, time }) => kind === "message-held" && time >= input.sentAt);
    const end = this.events.find(
      (event) =>
        event.kind === "action" &&
        ["release", "heal", "discard"].includes(event.action) &&
        event.time >= (held?.time ?? Infinity),
    );
    if (end?.kind !== "action" || end.action !== "release") return undefined;
    const death = this.ends.find(({ time }) => time >= held!.time && time <= end.time);
    // An output that had come before the hold is not the one that was held.
    return death && first >= held!.time ? { kind: "landed-late", ...this.befell(death) } : undefined;
  }

  /** The app was given the record twice. */
  private ofReread(input: Input, first: number, again: number): Repeat | undefined {
    const { history } = this;
    const committedAt = commitPast(history, input)?.time ?? Infinity;
    const ended = this.ends.find(({ until }) => until >= first - SLACK_MS && until < committedAt && until <= again);
    if (ended) return { kind: "not-committed", ...this.befell(ended) };

    const rebalances = this.events.filter((event) => event.kind === "group-settled" && event.group === history.group);
    // An instance that wakes up goes on with what it had fetched, so both outputs may come after its pause.
    const paused = history.interruptions
      .filter(
        ({ how, time, until }) => how === "paused" && time <= Math.min(again, committedAt) && input.seenAt <= until,
      )
      .find(({ time, until }) => rebalances.some((one) => one.time > time && one.time < until));
    if (paused) return { kind: "taken-over", ...this.befell(paused) };
    const isInGap = ({ time }: ClusterEvent): boolean =>
      time >= first - SLACK_MS && time <= Math.min(again, committedAt);
    const rebalance = rebalances.find((event) => event.time >= first && isInGap(event));
    if (rebalance) return { kind: "rebalanced", atMs: this.since(rebalance.time) };
    const refusal = this.events.find(
      (event) => event.kind === "request-failed" && event.request.endsWith("OffsetCommit") && isInGap(event),
    );
    return refusal && { kind: "commit-refused", atMs: this.since(refusal.time) };
  }

  /** The app wrote the output twice. */
  private ofRewrite(input: Input, destination: string, first: number, again: number): Repeat | undefined {
    const since = Math.min(first - RETRY_WINDOW_MS, input.seenAt);
    const latestFirst = this.events.filter(({ time }) => time >= since && time <= again).reverse();
    const doubt =
      kindOfDestination(destination) === "topic" ? this.ofResend(latestFirst, destination) : this.ofRetry(latestFirst);
    if (doubt) return doubt;
    const refusal = this.events.find(
      (event) =>
        ["request-failed", "message-failed"].includes(event.kind) &&
        event.time >= input.seenAt - SLACK_MS &&
        event.time <= again,
    );
    return refusal && { kind: "write-repeated", atMs: this.since(refusal.time) };
  }

  /** A message to a dependency left the app in doubt. */
  private ofRetry(events: readonly ClusterEvent[]): Repeat | undefined {
    for (const event of events) {
      const wasHeld = event.kind === "message-held";
      if (wasHeld || (event.kind === "message-failed" && event.how === "unanswered")) {
        return { kind: "retried", to: event.to, wasHeld, atMs: this.since(event.time) };
      }
    }
    return undefined;
  }

  /** A write to a topic left its producer in doubt. */
  private ofResend(events: readonly ClusterEvent[], destination: string): Repeat | undefined {
    for (const event of events) {
      const isOwn = "topics" in event && event.request === "Produce" && event.topics.includes(destination);
      const after =
        (event.kind === "action" && event.action === "drop-acks" && "drop-acks") ||
        (event.kind === "leader-elected" && event.topic === destination && event.leaderEpoch > 0 && event.kind) ||
        (event.kind === "request-held" && isOwn && event.kind) ||
        (event.kind === "action" && event.action === "release" && "release") ||
        (event.kind === "request-failed" && isOwn && event.carriedOut === true && event.kind);
      if (after) return { kind: "resent", after, atMs: this.since(event.time) };
    }
    return undefined;
  }

  private isRebalancing(time: number): boolean {
    const last = this.events.findLast(
      (event) =>
        (event.kind === "group-rebalancing" || event.kind === "group-settled") &&
        event.group === this.history.group &&
        event.time <= time,
    );
    return last?.kind === "group-rebalancing";
  }

  private since(time: number): number {
    return Math.round(time - this.history.startedAt);
  }

  private befell({ instance, how, time }: Interruption): Befell {
    return { instance, how, atMs: this.since(time) };
  }
}

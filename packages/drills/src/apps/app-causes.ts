// Why an app missed or repeated a record, from what the lab did to it and when its commits took effect.
import { seconds, type ClusterEvent } from "@tidemark/metadata";
import type { Commit } from "../runner/commits.ts";
import type { Appended, Input } from "./app-records.ts";

/** Records and outputs are seen by polling, so their times can be this late. */
const SLACK_MS = 1000;
/** How long before an output a fault can begin and still be what made its producer retry. */
const RETRY_WINDOW_MS = 10_000;

/** Something that befell one instance. `until` is when it had gone, or was resumed. */
export interface Interruption {
  readonly instance: string;
  readonly how: "killed" | "stopped" | "exited" | "paused";
  readonly time: number;
  until: number;
}

/** Times are milliseconds since the drill began. */
type Befell = Pick<Interruption, "instance" | "how"> & { readonly atMs: number };

export type MissCause = { readonly committedAtMs: number | null; readonly written: number } & (
  | ({ readonly kind: "committed-early" | "committed-anyway" | "no-commit-to-resume" } & Befell)
  | { readonly kind: "output-lost" | "output-aborted"; readonly broker: number }
  | { readonly kind: "passed-over"; readonly error?: string }
);

export type RepeatCause =
  | ({ readonly kind: "not-committed" | "taken-over" } & Befell)
  | { readonly kind: "resent"; readonly after: "drop-acks" | "leader-elected" | "request-held"; readonly atMs: number }
  | { readonly kind: "rebalanced"; readonly atMs: number }
  | { readonly kind: "unknown" };

export interface AppHistory {
  readonly startedAt: number;
  readonly group: string | undefined;
  readonly writes: string | undefined;
  /** The app's own, in the topic that it reads. */
  readonly commits: readonly Commit[];
  readonly interruptions: readonly Interruption[];
  readonly appended: ReadonlyMap<string, Appended>;
  readonly events: readonly ClusterEvent[];
}

export const commitPast = ({ commits }: Pick<AppHistory, "commits">, input: Input): Commit | undefined =>
  commits.find(({ partition, offset }) => partition === input.partition && offset > input.offset);

const since = ({ startedAt }: AppHistory, time: number): number => Math.round(time - startedAt);

const befell = (history: AppHistory, { instance, how, time }: Interruption): Befell => ({
  instance,
  how,
  atMs: since(history, time),
});

export function causeOfMiss(history: AppHistory, input: Input): MissCause {
  const commit = commitPast(history, input);
  const facts = { committedAtMs: commit ? since(history, commit.time) : null, written: input.outputs.length };
  const appended = facts.written === 0 && history.appended.get(input.token);
  if (appended) {
    return { kind: appended.isTransactional ? "output-aborted" : "output-lost", broker: appended.broker, ...facts };
  }
  const ends = history.interruptions.filter(({ how }) => how !== "paused");
  const committedAt = commit?.time ?? Infinity;
  const before = ends.findLast(({ until }) => until < committedAt);
  const isFirst = history.commits.find(({ partition }) => partition === input.partition) === commit;
  if (before && isFirst) return { kind: "no-commit-to-resume", ...befell(history, before), ...facts };
  const refusal = history.events
    .filter((event) => event.kind === "request-failed")
    .find(({ request, time }) => request === "Produce" && time >= input.seenAt - SLACK_MS && time <= committedAt);
  if (refusal) return { kind: "passed-over", error: refusal.error, ...facts };
  const after = ends.find(({ until }) => until >= committedAt);
  if (after) return { kind: "committed-early", ...befell(history, after), ...facts };
  if (commit && before && before.until >= input.seenAt - SLACK_MS) {
    return { kind: "committed-anyway", ...befell(history, before), ...facts };
  }
  return { kind: "passed-over", ...facts };
}

export function causeOfRepeat(history: AppHistory, input: Input): RepeatCause {
  const times = input.outputs.map(({ seenAt }) => seenAt);
  const [first, again] = [Math.min(...times), Math.max(...times)];
  const committedAt = commitPast(history, input)?.time ?? Infinity;
  const between = history.interruptions.filter(({ time, until }) => time <= again && until >= first - SLACK_MS);
  const ended = between.find(({ how, until }) => how !== "paused" && until < committedAt && until <= again);
  if (ended) return { kind: "not-committed", ...befell(history, ended) };

  const rebalances = history.events.filter((event) => event.kind === "group-settled" && event.group === history.group);
  const paused = between.find(
    ({ how, time, until }) => how === "paused" && rebalances.some((one) => one.time > time && one.time < until),
  );
  if (paused) return { kind: "taken-over", ...befell(history, paused) };
  const rebalance = rebalances.find(({ time }) => time >= first && time <= Math.min(again, committedAt));
  if (rebalance) return { kind: "rebalanced", atMs: since(history, rebalance.time) };

  for (const event of history.events.toReversed()) {
    if (history.writes === undefined || event.time > again || event.time < first - RETRY_WINDOW_MS) continue;
    const after =
      (event.kind === "action" && event.action === "drop-acks" && "drop-acks") ||
      (event.kind === "leader-elected" && event.topic === history.writes && event.leaderEpoch > 0 && event.kind) ||
      (event.kind === "request-held" && event.request === "Produce" && event.kind);
    if (after) return { kind: "resent", after, atMs: since(history, event.time) };
  }
  return { kind: "unknown" };
}

const HOW = { killed: "was killed", stopped: "got SIGTERM", exited: "exited", paused: "was paused" };

const tell = ({ instance, how, atMs }: Befell): string => `${instance} ${HOW[how]} at ${seconds(atMs)}`;

export function describeMiss(cause: MissCause): string {
  const { committedAtMs, written } = cause;
  const committed =
    committedAtMs === null ? "The app went past its offset" : `Its offset was committed at ${seconds(committedAtMs)}`;
  const output = written === 0 ? "its output" : `the rest of its outputs, after the first ${written},`;
  switch (cause.kind) {
    case "committed-early":
      return `${committed}; ${output} had not been written when ${tell(cause)}.`;
    case "committed-anyway":
      return `${tell(cause)}, and ${output} had not been written. ${committed} all the same.`;
    case "no-commit-to-resume":
      return `The partition had no commit when ${tell(cause)}, so auto.offset.reset chose where to go on. ${committed}, and ${output} had not been written.`;
    case "output-lost":
      return `${committed}. Broker ${cause.broker} appended its output, which was lost with that leader: the app had not waited for acks=all.`;
    case "output-aborted":
      return `${committed}, and its output is in a transaction that was aborted.`;
    case "passed-over":
      return `${committed}, and ${output} had not been written.${cause.error ? ` A write had been answered with ${cause.error}.` : ""}`;
  }
}

export function describeRepeat(cause: RepeatCause): string {
  switch (cause.kind) {
    case "not-committed":
      return `Its output was written, but its offset had not been committed when ${tell(cause)}, so it was read again.`;
    case "taken-over":
      return `${tell(cause)}, and lost its place in the group. The record was handled on both sides of that rebalance.`;
    case "rebalanced":
      return `Its output was written, but its offset had not been committed when the group rebalanced at ${seconds(cause.atMs)}, so it was read again.`;
    case "resent": {
      const what = {
        "drop-acks": "acknowledgements began to vanish",
        "leader-elected": "the output topic changed its leader",
        "request-held": "a write was held",
      }[cause.after];
      return `Its output was stored again after ${what} at ${seconds(cause.atMs)}. Unless it is idempotent, a producer that gets no answer writes twice.`;
    }
    case "unknown":
      return "It has more outputs than one handling gives, and no crash, rebalance or lost answer explains that.";
  }
}

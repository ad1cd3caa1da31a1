// A failure is a combination: a load, a fault on writes, a fault on commits, and what befalls the service next.
import { unknownWord } from "@tidemark/drills";
import { BadInputError } from "@tidemark/runtime";
import type { Habits } from "./habits.ts";
import type { Service } from "./service.ts";

/** Each part of a failure, with the sentence that tells it. TOPIC stands for the topic that the fault is on. */
export const PARTS = {
  load: { backlog: "It has fetched a backlog." },
  write: {
    "write-held": "Its writes to TOPIC are held.",
    "write-refused-once": "A single write to TOPIC is refused, with an error that clients do not retry.",
    "write-refused": "Its writes to TOPIC are refused, with an error that clients do not retry.",
    "write-poisoned": "Every write to TOPIC that holds one record is refused, while the others succeed.",
    "write-retriable": "Its writes to TOPIC are refused, with an error that clients retry.",
    "write-timed-out": "Its writes to TOPIC are appended, and time out.",
    "write-unanswered": "A write to TOPIC is stored, and its answer is lost with its connection.",
    "write-lost": "The leader of TOPIC is killed, with any output that no follower has copied.",
    "fallback-held": "Its outputs are refused, and what it writes to TOPIC instead is held.",
    "fallback-refused": "Its outputs are refused, and so is what it writes to TOPIC instead.",
  },
  commit: {
    "commit-held": "Its commits are held.",
    "commit-refused": "One commit is refused.",
    "commit-late": "A commit takes effect only after the service has died.",
    "coordinator-dead": "Its group's coordinator is killed, with a commit unanswered.",
  },
  sequel: {
    kill: "It is killed.",
    sigterm: "It gets SIGTERM.",
    pause: "One of two instances is frozen past its session, and wakes up.",
    join: "A second instance joins.",
    leave: "One of two instances leaves.",
  },
} as const;

type Parts = typeof PARTS;
const PART_NAMES = Object.keys(PARTS) as (keyof Parts)[];

/** Without a `load` the records trickle in. Without a `topic`, a fault on writes is on the first that is judged. */
export type Failure = { readonly [Part in keyof Parts]?: keyof Parts[Part] } & { readonly topic?: string };

/** The failures that have a name of their own. */
const NAMED: Readonly<Record<string, Failure>> = {
  "crash-before-write": { write: "write-held", sequel: "kill" },
  "crash-before-commit": { commit: "commit-held", sequel: "kill" },
  "crash-during-commit": { load: "backlog", commit: "commit-late", sequel: "kill" },
  sigterm: { load: "backlog", sequel: "sigterm" },
  "paused-instance": { load: "backlog", sequel: "pause" },
  rebalance: { load: "backlog", sequel: "leave" },
  "killed-leader": { write: "write-lost" },
  "killed-coordinator": { commit: "coordinator-dead" },
  "lost-acks": { load: "backlog", write: "write-unanswered" },
};

/** Every part is in it. Work that cannot finish, because it is held or refused, meets each kind of interruption. */
const DEFAULT_SET: readonly Failure[] = [
  ...Object.values(NAMED),
  { load: "backlog", write: "write-refused-once" },
  { write: "write-refused" },
  { write: "write-poisoned" },
  { load: "backlog", write: "write-poisoned" },
  { load: "backlog", write: "write-retriable" },
  { load: "backlog", write: "write-timed-out" },
  { load: "backlog", write: "write-held" },
  { load: "backlog", write: "write-held", sequel: "sigterm" },
  { load: "backlog", write: "write-held", sequel: "join" },
  { load: "backlog", write: "write-refused", sequel: "sigterm" },
  { load: "backlog", write: "write-refused", sequel: "join" },
  { load: "backlog", commit: "commit-refused" },
  { load: "backlog", write: "write-refused-once", commit: "commit-refused" },
  { load: "backlog", sequel: "join" },
  { write: "fallback-held", sequel: "kill" },
  { write: "fallback-refused" },
];

export const partsOf = (failure: Failure): (keyof Parts)[] => PART_NAMES.filter((part) => failure[part]);

const spell = (failure: Failure): string =>
  partsOf(failure)
    .map((part) => failure[part])
    .join("+");

/** Such as "backlog+write-held+sigterm", with "@audit" after it for a fault on a further topic. */
export function nameOf(failure: Failure): string {
  const spelt = spell(failure);
  // SIGTERM alone must not be taken for the failure that has that name.
  const name =
    Object.keys(NAMED).find((own) => spell(NAMED[own]!) === spelt) ?? (spelt in NAMED ? `trickle+${spelt}` : spelt);
  return failure.topic === undefined ? name : `${name}@${failure.topic}`;
}

export function describeFailure(failure: Failure, firstTopic: string): string {
  const sentences = partsOf(failure).map((part) => (PARTS[part] as Record<string, string>)[failure[part]!]);
  return sentences.join(" ").replace("TOPIC", failure.topic ?? firstTopic);
}

export const isFallback = ({ write }: Failure): boolean => write === "fallback-held" || write === "fallback-refused";

export const killsBroker = ({ write, commit }: Failure): boolean =>
  write === "write-lost" || commit === "coordinator-dead";

export function isCoherent(failure: Failure): boolean {
  const { write, commit, sequel } = failure;
  if (commit === "commit-late" && sequel !== "kill") return false;
  return partsOf(failure).length > 0 && !(write === "write-lost" && commit === "coordinator-dead");
}

/** Every combination of the parts. */
const ALL: readonly Failure[] = PART_NAMES.reduce<Failure[]>(
  (failures, part) =>
    failures.flatMap((one) => [one, ...Object.keys(PARTS[part]).map((name) => ({ ...one, [part]: name }))]),
  [{}],
).filter(isCoherent);

/** A fault on writes is tried on each topic that it can hit, since a service may be careful with only one of them. */
function onEachTopic(failure: Failure, { deadLetter = [] }: Service, { writes, retryTopics }: Habits): Failure[] {
  // With no output to lose, the leader that dies is the input's.
  if (failure.write === undefined || (failure.write === "write-lost" && writes.length === 0)) return [failure];
  if (!isFallback(failure)) return writes.map((topic, index) => (index === 0 ? failure : { ...failure, topic }));
  return writes.length === 0 ? [] : [...deadLetter, ...retryTopics].map((topic) => ({ ...failure, topic }));
}

export const defaultFailures = (service: Service, habits: Habits): Failure[] =>
  DEFAULT_SET.flatMap((failure) => onEachTopic(failure, service, habits));

export const allFailures = (service: Service, habits: Habits): Failure[] =>
  ALL.flatMap((failure) => onEachTopic(failure, service, habits));

/** Reads a name as `nameOf` gives it, with its parts in any order and any letter case. */
export function parseFailure(given: string): Failure {
  const [, spelt = "", topic] = /^\s*([^@]*?)\s*(?:@\s*(.*?))?\s*$/s.exec(given)!;
  const words = spelt.toLowerCase().split(/\s*\+\s*/);
  const known = ["trickle", ...PART_NAMES.flatMap((part) => Object.keys(PARTS[part]))];
  const isNamed = words.length === 1 && Object.hasOwn(NAMED, words[0]!);
  const odd = isNamed ? undefined : words.find((word) => !known.includes(word));
  if (odd !== undefined) {
    const valid = words.length === 1 ? [...Object.keys(NAMED), ...known] : known;
    throw new BadInputError(`--only: ${unknownWord("failure", odd, valid)}`);
  }
  const wanted = words.filter((word) => word !== "trickle").sort();
  const failure = isNamed ? NAMED[words[0]!] : ALL.find((one) => spell(one).split("+").sort().join() === wanted.join());
  if (failure) return topic === undefined ? failure : { ...failure, topic };
  throw new BadInputError(
    `--only: ${JSON.stringify(given.slice(0, 100))} cannot be tried. Join at most one fault on writes, one on commits and one sequel; commit-late needs kill, and only one broker may die.`,
  );
}

/** The failures that `--only` names. One without a topic stands for that fault on each topic. */
export function chosenFailures(only: readonly Failure[], service: Service, habits: Habits): Failure[] {
  const chosen = only.flatMap((wanted) => {
    const { topic, ...parts } = wanted;
    const possible = onEachTopic(parts, service, habits).filter(
      (one) => topic === undefined || (one.write && topic === (one.topic ?? habits.writes[0])),
    );
    if (possible.length > 0) return possible;
    const need = isFallback(wanted) ? "--writes and --dead-letter" : "--writes";
    throw new BadInputError(`--only: ${nameOf(wanted)} cannot be caused. It is a fault on a topic that needs ${need}.`);
  });
  return [...new Map(chosen.map((failure) => [nameOf(failure), failure])).values()];
}

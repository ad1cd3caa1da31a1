// The failures that `grade` tries. A failure combines up to four parts: a load, a fault on writes, a fault on commits,
// and a sequel, which is what happens to the service's process next.
import { unknownWord } from "@tidemark/drills";
import { BadInputError } from "@tidemark/runtime";
import { dependencyNamed, targetsOf, type ServiceProfile } from "./service-profile.ts";
import type { Service } from "./service.ts";

/**
 * Each part of a failure, with the sentence that describes it. TARGET stands for the topic or dependency that is hit.
 */
export const PARTS = {
  load: { backlog: "It has fetched a backlog." },
  write: {
    "write-held": "Its writes to TARGET are held.",
    "write-held-once": "A single write to TARGET is held, while those on other connections go on.",
    "write-late": "A write to TARGET is held while the service is killed and started again, and arrives after that.",
    "write-refused-once": "A single write to TARGET is refused, with an error that clients do not retry.",
    "write-refused": "Its writes to TARGET are refused, with an error that clients do not retry.",
    "write-poisoned": "Every write to TARGET that holds one particular record is refused, while the others succeed.",
    "write-retriable": "Its writes to TARGET are refused, with an error that clients retry.",
    "write-timed-out": "Its writes to TARGET are stored, but it is not told so.",
    "write-unanswered": "A write to TARGET is stored, and its answer is lost with its connection.",
    "write-lost": "The leader of TARGET is killed, with any output that no follower has copied.",
    "fallback-held": "Its outputs are refused, and what it writes to TARGET instead is held.",
    "fallback-refused": "Its outputs are refused, and so is what it writes to TARGET instead.",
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
    pause: "One of two instances is frozen until its session has expired, and then wakes up.",
    join: "A second instance joins.",
    leave: "One of two instances leaves.",
  },
} as const;

type Parts = typeof PARTS;
const PART_NAMES = Object.keys(PARTS) as (keyof Parts)[];

/**
 * Without a `load`, the records come a few at a time. `on` names the topic or dependency whose writes fail. Without it,
 * that is the first of `targetsOf`.
 */
export type Failure = { readonly [Part in keyof Parts]?: keyof Parts[Part] } & { readonly on?: string };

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

/**
 * The failures that are tried by default. Every part appears at least once, and each kind of interruption hits work
 * that cannot finish because it is held or refused.
 */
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

/**
 * A save to a dependency may be several messages, such as BEGIN, INSERT and COMMIT. Each of these failures is tried on
 * each message in turn.
 */
const STEP_BY_STEP: readonly Failure[] = [
  { write: "write-held-once", sequel: "kill" },
  { write: "write-late" },
  { write: "write-refused-once" },
  { write: "write-unanswered" },
];

export const partsOf = (failure: Failure): (keyof Parts)[] => PART_NAMES.filter((part) => failure[part]);

const spell = (failure: Failure): string =>
  partsOf(failure)
    .map((part) => failure[part])
    .join("+");

/** A failure's name, such as "backlog+write-held+sigterm". A fault on a further target adds it, as in "@audit". */
export function nameOf(failure: Failure): string {
  const spelt = spell(failure);
  // The name "sigterm" means backlog+sigterm, so SIGTERM without a backlog is called "trickle+sigterm".
  const name =
    Object.keys(NAMED).find((own) => spell(NAMED[own]!) === spelt) ?? (spelt in NAMED ? `trickle+${spelt}` : spelt);
  return failure.on === undefined ? name : `${name}@${failure.on}`;
}

/** The topic or the dependency that a failure's fault on writes is on. */
export const hitBy = ({ write, on }: Failure, profile: ServiceProfile): string | undefined =>
  write && (on ?? (write === "write-lost" ? profile.writes : targetsOf(profile))[0]);

export function describeFailure(failure: Failure, { reads }: Service, profile: ServiceProfile): string {
  const target = hitBy(failure, profile) ?? reads;
  const dependency = dependencyNamed(profile, target);
  const refusal =
    dependency &&
    (dependency.isApi && failure.write !== "write-retriable" ? "with status 503" : "by a broken connection");
  const sentences = partsOf(failure).map((part) => (PARTS[part] as Record<string, string>)[failure[part]!]);
  return sentences
    .join(" ")
    .replace("TARGET", target)
    .replace(/with an error that clients [\w ]+/, (error) => refusal ?? error);
}

/** A fallback is a dead-letter or retry topic, to which the service writes a record whose output has failed. */
export const isFallback = ({ write }: Failure): boolean => write === "fallback-held" || write === "fallback-refused";

export const killsBroker = ({ write, commit }: Failure): boolean =>
  write === "write-lost" || commit === "coordinator-dead";

/** Whether the parts of a failure can be tried together. */
export function isCoherent(failure: Failure): boolean {
  const { write, commit, sequel } = failure;
  if (commit === "commit-late" && sequel !== "kill") return false;
  if (write === "write-late" && (commit ?? sequel)) return false;
  return partsOf(failure).length > 0 && !(write === "write-lost" && commit === "coordinator-dead");
}

/** Every combination of the parts. */
const ALL: readonly Failure[] = PART_NAMES.reduce<Failure[]>(
  (failures, part) =>
    failures.flatMap((one) => [one, ...Object.keys(PARTS[part]).map((name) => ({ ...one, [part]: name }))]),
  [{}],
).filter(isCoherent);

/**
 * Whether a fault on writes can be caused on a target. A dependency has no leader to kill. A proxy cannot tell a write
 * from a login, and cannot pick out one record unless it can read the record's token.
 */
function canHit({ write }: Failure, target: string, profile: ServiceProfile): boolean {
  const dependency = dependencyNamed(profile, target);
  if (dependency === undefined) return true;
  if (write === "write-poisoned") return dependency.showsTokens;
  return write !== "write-lost" && (write !== "write-timed-out" || dependency.isApi);
}

/** A fault on writes is tried on each target that it can hit, since a service may be careful with only one of them. */
function onEachTarget(failure: Failure, { deadLetter = [] }: Service, profile: ServiceProfile): Failure[] {
  const targets = targetsOf(profile);
  // If the service writes to no topic, "write-lost" kills the leader of its input instead.
  if (failure.write === undefined || (failure.write === "write-lost" && profile.writes.length === 0)) return [failure];
  if (isFallback(failure)) {
    return targets.length === 0 ? [] : [...deadLetter, ...profile.retryTopics].map((on) => ({ ...failure, on }));
  }
  return targets
    .filter((target) => canHit(failure, target, profile))
    .map((on) => (on === targets[0] ? failure : { ...failure, on }));
}

export const defaultFailures = (service: Service, profile: ServiceProfile): Failure[] => [
  ...DEFAULT_SET.flatMap((failure) => onEachTarget(failure, service, profile)),
  ...STEP_BY_STEP.flatMap((failure) => onEachTarget(failure, service, profile)).filter((failure) =>
    dependencyNamed(profile, hitBy(failure, profile)),
  ),
];

export const allFailures = (service: Service, profile: ServiceProfile): Failure[] =>
  ALL.flatMap((failure) => onEachTarget(failure, service, profile));

/** Reads a name as `nameOf` gives it, with its parts in any order and any letter case. */
export function parseFailure(given: string): Failure {
  const [, spelt = "", on] = /^\s*([^@]*?)\s*(?:@\s*(.*?))?\s*$/s.exec(given)!;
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
  if (failure) return on === undefined ? failure : { ...failure, on };
  throw new BadInputError(
    `--only: ${JSON.stringify(given.slice(0, 100))} cannot be tried. Join at most one fault on writes, one on commits and one sequel; commit-late needs kill, write-late takes neither, and only one broker may die.`,
  );
}

/** The failures that `--only` names. A name without a target stands for that failure on every target. */
export function chosenFailures(only: readonly Failure[], service: Service, profile: ServiceProfile): Failure[] {
  const chosen = only.flatMap((wanted) => {
    const { on, ...parts } = wanted;
    const possible = onEachTarget(parts, service, profile).filter(
      (one) => on === undefined || on === hitBy(one, profile),
    );
    if (possible.length > 0) return possible;
    const need = isFallback(wanted) ? "--dead-letter, and " : "";
    throw new BadInputError(
      `--only: ${nameOf(wanted)} cannot be caused. It needs ${need}something that it can hit among --writes, --depends and --calls.`,
    );
  });
  return [...new Map(chosen.map((failure) => [nameOf(failure), failure])).values()];
}

// A service's profile is what the run without faults has shown of it: where it writes, how fast it is and how soon it
// commits. The loads and waits of the failures are fitted to the profile.
import {
  apisOf,
  dependsOf,
  recordsIn,
  RESET_HINT,
  RESTART_AFTER_MS,
  type AppReport,
  type OutputCount,
} from "@tidemark/drills";
import { counted } from "@tidemark/wording";
import { kindCount, storeNames, surroundingsOf, type Service } from "./service.ts";

/** A server behind a proxy, or an API that tidemark plays. */
interface DependencyProfile {
  readonly name: string;
  readonly isApi: boolean;
  /** How many messages the service sends to the dependency for one record. */
  readonly messages: number;
  /** Whether a record's token can be read in those messages. */
  readonly showsTokens: boolean;
}

export interface ServiceProfile {
  /** The topics that are judged: those that the user named, and any other that gets every input. */
  readonly writes: readonly string[];
  /** The topics that the service reads and to which it writes only some inputs, such as a topic for retries. */
  readonly retryTopics: readonly string[];
  readonly dependencies: readonly DependencyProfile[];
  /** The stores that the service does not reach through a proxy, so that their writes cannot be made to fail. */
  readonly unproxiedStores: readonly string[];
  /** How many outputs one input gives, by destination. */
  readonly outputs: Readonly<Record<string, OutputCount>> | "auto" | undefined;
  /** A wait that is long enough for the service's next commit. */
  readonly commitWaitMs: number;
  /** How long the service may leave a record waiting before it counts as stalled, and is restarted. */
  readonly restartAfterMs: number;
  /** A rate of records that the service keeps up with. */
  readonly perSecond: number;
  /** How many records make a backlog. */
  readonly backlog: number;
  /** How many further records it takes to be sure that the service commits all the records before them. */
  readonly tail: number;
}

/** The run without faults sends this many records at once, to see how fast the service is. */
export const FIRST_BURST = 30;
const BACKLOG_MS = 3000;

/** The profile that the drills assume until a run has shown otherwise. */
export const defaultProfile = (service: Service): ServiceProfile => ({
  writes: service.writes,
  retryTopics: [],
  dependencies: [
    ...dependsOf(surroundingsOf(service)).map(([name]) => ({ name, isApi: false, messages: 3, showsTokens: true })),
    ...apisOf(surroundingsOf(service)).map(([name]) => ({ name, isApi: true, messages: 1, showsTokens: true })),
  ],
  unproxiedStores: service.depends?.length ? [] : storeNames(service),
  outputs: kindCount(service) > 1 ? "auto" : undefined,
  commitWaitMs: 9000,
  restartAfterMs: RESTART_AFTER_MS,
  perSecond: 3,
  backlog: 60,
  tail: 6 * kindCount(service),
});

/** The topics and dependencies that a fault on writes can hit. */
export const targetsOf = ({ writes, dependencies }: ServiceProfile): string[] => [
  ...writes,
  ...dependencies.map(({ name }) => name),
];

export const dependencyNamed = (
  { dependencies }: ServiceProfile,
  target: string | undefined,
): DependencyProfile | undefined => dependencies.find(({ name }) => name === target);

const clamp = (value: number, min: number, max: number): number => Math.min(Math.max(Math.floor(value), min), max);

type FirstRunReport = Pick<AppReport, "destinations" | "otherTopics" | "inputs" | "outputDelayMs" | "commitDelayMs">;

/** The part of a profile that only the second run without faults shows. */
export type SecondRunProfile = Pick<ServiceProfile, "dependencies" | "unproxiedStores">;

/**
 * `commitsByCount` means that the service did not commit its last records, however long it was left alone. It is then
 * taken to commit after a number of records, and not on a timer.
 */
export function profileOf(
  service: Service,
  app: FirstRunReport,
  commitsByCount = false,
  secondRun?: SecondRunProfile,
): ServiceProfile {
  const usual = { ...defaultProfile(service), ...secondRun };
  const found = app.otherTopics.filter(({ fewest }) => fewest > 0);
  const writes = [...service.writes, ...found.map(({ topic }) => topic)];
  const msPerRecord = app.outputDelayMs / FIRST_BURST;
  const commitWaitMs = Math.round(3000 + 1.25 * app.commitDelayMs);
  return {
    ...usual,
    writes,
    retryTopics: app.otherTopics.filter(({ fewest, isRead }) => isRead && fewest === 0).map(({ topic }) => topic),
    outputs: {
      ...app.destinations,
      ...Object.fromEntries(found.map(({ topic, outputs, most }) => [topic, outputs ?? most])),
    },
    commitWaitMs,
    // A restart before the service's next commit would make it read a skipped record again, and so hide the skip.
    restartAfterMs: Math.max(usual.restartAfterMs, commitWaitMs, Math.round(2 * app.outputDelayMs)),
    tail: usual.tail + (commitsByCount ? app.inputs : 0),
    // A service that falls behind would spend each drill on catching up.
    perSecond: clamp(700 / msPerRecord, 1, usual.perSecond),
    // Where a write cannot be held, only a backlog that outlasts the commit timer leaves work unfinished at a commit.
    backlog:
      service.prints || usual.unproxiedStores.length > 0
        ? clamp(commitWaitMs / msPerRecord, 15, 2000)
        : clamp(BACKLOG_MS / msPerRecord, 15, usual.backlog),
  };
}

const FAILED_WRITE_CAUSES = ["dropped-as-duplicate", "output-aborted", "key-reused"];

/**
 * Counts the records that got no output for no known reason. If a write failed, that is harm. Otherwise, in a run
 * without faults, the service may have left the record out on purpose.
 */
export const unexplainedMisses = ({ missedRuns }: AppReport): number =>
  recordsIn(missedRuns.filter(({ cause }) => !FAILED_WRITE_CAUSES.includes(cause.kind)));

/** Says why the run without faults cannot serve as the standard for the failures, or returns undefined if it can. */
export function problemWithoutFaults(app: AppReport): string | undefined {
  const { inputs, deadLettered, outputsPerInput } = app;
  if (deadLettered === inputs)
    return "with no fault, every record was dead-lettered. Give it a --value that it accepts.";
  const fewer = unexplainedMisses(app);
  // An extra output is left out here if it has a known cause, such as a second read. That is harm, and is graded.
  const more = recordsIn(app.repeatedRuns.filter(({ cause }) => cause.kind === "unknown"));
  if (fewer + more > 0) {
    const usual = `most of ${inputs} records got ${counted(outputsPerInput, "output")}`;
    return `with no fault, ${usual}, but ${fewer} got fewer and ${more} more. Give it a --value that it always treats the same way, or one for each kind of input.${fewer > 0 ? ` ${RESET_HINT}.` : ""}`;
  }
  const uneven = app.otherTopics.find(({ fewest, most }) => fewest > 0 && fewest < most);
  return (
    uneven &&
    `it also writes every record to ${uneven.topic}, ${uneven.fewest} to ${uneven.most} times with no fault. If that topic is not its work, name it with --ignore.`
  );
}

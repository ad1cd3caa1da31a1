// What the run without faults shows of a service. The failures are fitted to it.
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
export interface DependencyProfile {
  readonly name: string;
  readonly isApi: boolean;
  /** How many it gets for one record. */
  readonly messages: number;
  /** Whether a record's token can be read in them. */
  readonly showsTokens: boolean;
}

export interface ServiceProfile {
  /** The topics that are judged: those that the user named, and any other that gets every input. */
  readonly writes: readonly string[];
  /** The topics that it reads and to which it writes only some inputs, such as one for retries. */
  readonly retryTopics: readonly string[];
  readonly dependencies: readonly DependencyProfile[];
  /** The stores that it does not reach through a proxy, so that their writes cannot be made to fail. */
  readonly unproxiedStores: readonly string[];
  /** By destination, how many outputs one input gives. */
  readonly outputs: Readonly<Record<string, OutputCount>> | "auto" | undefined;
  /** Long enough for the service's next commit. */
  readonly commitWaitMs: number;
  /** How long it may leave a record waiting before it counts as having ceased to consume. */
  readonly restartAfterMs: number;
  /** A rate that it keeps up with. */
  readonly perSecond: number;
  /** How many records make a backlog. */
  readonly backlog: number;
  /** How many more records are sure to bring a commit of all before them. */
  readonly tail: number;
}

/** The run without faults sends this many records at once, to see how fast the service is. */
export const FIRST_BURST = 30;
const BACKLOG_MS = 3000;

/** What the drills assume where no run has shown otherwise. */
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

/** What a fault on writes can be on. */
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

/** What only a second run shows. */
export type SecondRunProfile = Pick<ServiceProfile, "dependencies" | "unproxiedStores">;

/** A service that `commitsByCount` did not commit its last records, however long it was left alone. */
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
    // A restart before its next commit would bring back a record that it has skipped, and hide that.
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

/** A write that went astray is harm. Any other lack of an output, with no fault, may be meant. */
export const unexplainedMisses = ({ missedRuns }: AppReport): number =>
  recordsIn(missedRuns.filter(({ cause }) => !FAILED_WRITE_CAUSES.includes(cause.kind)));

/** Why the run without faults leaves nothing to hold the failures against, if so. */
export function problemWithoutFaults(app: AppReport): string | undefined {
  const { inputs, deadLettered, outputsPerInput } = app;
  if (deadLettered === inputs)
    return "with no fault, every record was dead-lettered. Give it a --value that it accepts.";
  const fewer = unexplainedMisses(app);
  // A record that was read again is harm too.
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

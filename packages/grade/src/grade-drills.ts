// The drills of `tidemark grade`. One drill can try several failures in turn, so that the service starts only once.
import type { Drill, Step } from "@tidemark/drills";
import { COORDINATOR, lastingMs, leavesTwo, needsTwo, OTHER_LEADER, stepsOfFailure } from "./failure-steps.ts";
import { roundsOf, TARGET_LEADER, topicOf } from "./failure-steps.ts";
import { describeFailure, killsBroker, nameOf, type Failure } from "./failures.ts";
import { FIRST_BURST, defaultProfile, type ServiceProfile } from "./service-profile.ts";
import { oneOrList, serviceName, surroundingsOf, type Service } from "./service.ts";

/** Roughly how long a failure takes apart from its fault on writes, and how much a dead broker or a sequel adds. */
const [USUAL_MS, EXTRA_MS] = [6000, 6000];

export const PARTITIONS = 3;
/** This outlasts the 60 s after which Kafka Connect commits. */
const LONGEST_TIMER_MS = 65_000;

const CLUSTER = {
  // A record that the cluster itself refuses or loses would say nothing of the service.
  "min.insync.replicas": 1,
  "transaction.state.log.min.isr": 1,
  "unclean.leader.election.enable": false,
  // No broker is fenced, and no replica leaves the ISR, just because the machine is busy.
  "broker.session.timeout.ms": 4000,
  "broker.heartbeat.interval.ms": 500,
  "replica.lag.time.max.ms": 90_000,
  "replica.fetch.wait.max.ms": 1000,
};

export function drillOf(
  service: Service,
  profile: ServiceProfile,
  failures: readonly Failure[],
  story: Pick<Drill, "name" | "about" | "steps">,
): Drill {
  const { run, reads, key, values, headers, inputs, deadLetter = [], ignore = [] } = service;
  const { writes, retryTopics, outputs } = profile;
  const target = failures.map((failure) => topicOf(failure, profile)).find(Boolean) ?? writes[0];
  const inputLeader = failures.some(({ write }) => write === "write-lost") ? TARGET_LEADER : OTHER_LEADER;
  // Replicating every commit costs much CPU, so the coordinator has a follower only in drills that kill it.
  const failsOver = failures.some(({ commit }) => commit === "coordinator-dead");
  const coordinators = failsOver ? [COORDINATOR, TARGET_LEADER] : [COORDINATOR];
  const written = [...writes, ...deadLetter, ...retryTopics, ...ignore].map((topic) => [
    topic,
    {
      partitions: PARTITIONS,
      replicas: topic === target ? [TARGET_LEADER, OTHER_LEADER] : [OTHER_LEADER, COORDINATOR],
    },
  ]);
  const app = {
    run,
    reads,
    writes: oneOrList(writes),
    ...surroundingsOf(service),
    prints: service.prints || undefined,
    deadLetter: oneOrList(deadLetter),
    ignore: oneOrList(ignore),
    ordered: service.ordered || undefined,
    outputsPerInput:
      outputs instanceof Object && Object.values(outputs).every((count) => count === 1) ? undefined : outputs,
    spares: failures.some((failure) => needsTwo(failure) || leavesTwo(failure)) ? 1 : undefined,
  };
  const drill: Drill = {
    name: story.name,
    about: story.about,
    cluster: CLUSTER,
    groupCoordinators: coordinators,
    transactionCoordinators: coordinators,
    topics: {
      ...Object.fromEntries([[reads], ...written]),
      [reads]: {
        partitions: PARTITIONS,
        replicas: [inputLeader, COORDINATOR],
        key,
        value: oneOrList(values),
        headers: oneOrList(headers),
        inputs,
      },
    },
    apps: { [serviceName(service)]: app },
    steps: story.steps,
  };
  // Going through JSON drops the keys whose value is undefined.
  return JSON.parse(JSON.stringify(drill));
}

export function faultlessDrill(service: Service): Drill {
  const [app, profile] = [serviceName(service), defaultProfile(service)];
  return drillOf(service, { ...profile, outputs: "auto" }, [], {
    name: "no-faults",
    about:
      "Nothing fails. This shows where an input's outputs go, how fast they come, and how soon the service commits.",
    steps: [
      { traffic: { perSecond: profile.perSecond } },
      { until: { app, [service.deadLetter?.length ? "newOutputs" : "handled"]: 1, timeoutMs: 30_000 } },
      { produce: { count: FIRST_BURST, await: false } },
      { until: { app, partition: "all", committed: 1 } },
      // The first commit may come at any point of the commit timer's round. The second shows the timer's whole
      // interval.
      { traffic: "stop" },
      { produce: profile.tail },
      { until: { app, lag: { max: PARTITIONS }, optional: true, timeoutMs: LONGEST_TIMER_MS } },
    ],
  });
}

/** A drill that tries failures in turn. */
export interface FailureChain {
  readonly drill: Drill;
  readonly failures: readonly Failure[];
  /** The sentences that describe each failure. */
  readonly abouts: readonly string[];
  /** The index of each failure's first step. */
  readonly starts: readonly number[];
}

export function chainOf(service: Service, profile: ServiceProfile, failures: readonly Failure[]): FailureChain {
  const { reads } = service;
  const app = serviceName(service);
  // The service must have committed before the first failure, or a restart would go by auto.offset.reset.
  const steps: Step[] = [
    { traffic: { perSecond: profile.perSecond } },
    { until: { app, partition: "all", committed: 1 } },
    { traffic: "stop" },
    { wait: 500 },
  ];
  const starts = failures.map((failure, index) => {
    const [start, hasTwo] = [steps.length, index > 0 && leavesTwo(failures[index - 1]!)];
    steps.push(...stepsOfFailure(failure, { app, reads, profile, hasTwo }));
    return start;
  });
  const name = failures.map(nameOf).join(", ");
  const abouts = failures.map((failure) => describeFailure(failure, service, profile));
  const drill = drillOf(service, profile, failures, { name, about: abouts.join(" Next: "), steps });
  return { drill, failures, abouts, starts };
}

/**
 * Splits failures into `count` lists that take about equally long. There are more lists if some failures cannot share a
 * drill.
 */
export function splitIntoDrills(failures: readonly Failure[], profile: ServiceProfile, count: number): Failure[][] {
  const estimateMs = (one: Failure): number => {
    const extraMs = killsBroker(one) || one.sequel || one.write === "write-late" ? EXTRA_MS : 0;
    const roundMs = USUAL_MS / 2 + lastingMs(one, profile) + extraMs;
    return USUAL_MS / 2 + roundsOf(one, profile).length * roundMs;
  };
  const lengthOf = (...some: Failure[]): number => some.reduce((sum, one) => sum + estimateMs(one), 0);
  const clash = (a: Failure, b: Failure): boolean => {
    const [own, other] = [topicOf(a, profile), topicOf(b, profile)];
    return (killsBroker(a) && killsBroker(b)) || (own !== undefined && other !== undefined && own !== other);
  };
  const lists: Failure[][] = [];
  for (const failure of failures.toSorted((a, b) => lengthOf(b) - lengthOf(a))) {
    const open = lists.length < count ? [] : lists.filter((list) => !list.some((one) => clash(one, failure)));
    const [shortest] = open.sort((a, b) => lengthOf(...a) - lengthOf(...b));
    if (!shortest?.push(failure)) lists.push([failure]);
  }
  // Failures with two instances stand together, so that the second is started only once. A failure that kills a broker
  // comes last, since that broker leads nothing afterwards.
  const rank = (one: Failure): number =>
    killsBroker(one) ? 4 : one.sequel === "leave" ? 3 : one.sequel === "pause" ? 2 : one.sequel === "join" ? 1 : 0;
  return lists.map((list) => list.sort((a, b) => rank(a) - rank(b) || failures.indexOf(a) - failures.indexOf(b)));
}

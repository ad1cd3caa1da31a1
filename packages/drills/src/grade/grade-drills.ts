// The drills of `tidemark grade`. Each has a wait that comes true only once its fault has landed, so a drill that ends
// without a problem has been tried.
import { REQUEST_NAMES } from "@tidemark/cluster";
import { TRANSACTION_TOPIC } from "@tidemark/protocol";
import type { Drill, Step } from "../language/schema.ts";
import { isName, isOwnGroup } from "../language/step.ts";

export interface Service {
  readonly run: string;
  readonly reads: string;
  readonly writes?: string | undefined;
  readonly key?: string | undefined;
  readonly value?: string | undefined;
}

/** What a run without faults shows. */
export interface Habits {
  readonly outputs: number | "auto";
  /** Long enough for the service's next commit. */
  readonly commitWaitMs: number;
  /** A rate that it keeps up with. */
  readonly perSecond: number;
}

export const USUAL_HABITS: Habits = { outputs: 1, commitWaitMs: 8000, perSecond: 5 };

/** "billing" for `python3 billing.py`. */
export function serviceName({ run }: Service): string {
  const name = /(?:^|[\s/])([a-z][\w-]{0,30})\.(?:py|[cm]?[jt]s|jar|java|rb|go|sh|php)(?=\s|$)/i.exec(run)?.[1];
  return name && isName(name) && !isOwnGroup(name) ? name : "service";
}

interface Scenario extends Pick<Drill, "name" | "about" | "steps"> {
  readonly instances?: number;
  readonly inputReplicas?: number[];
  readonly topics?: Drill["topics"];
}

// Broker 1 coordinates, 2 leads the output and 3 the input. So a client never has a commit and a write on one
// connection, where holding either would hold both.
const [COORDINATOR, OUTPUT_LEADER, INPUT_LEADER] = [1, 2, 3];

/**
 * A commit is an OffsetCommit, or a TxnOffsetCommit and its EndTxn. Only one of these two is held at a time: a service
 * that commits outside its transactions shows that only if they can end while its OffsetCommit waits.
 */
function holdCommits(inTransaction: "TxnOffsetCommit" | "EndTxn"): Step[] {
  const request = REQUEST_NAMES.filter((name) => name === "OffsetCommit" || name === inTransaction);
  return [{ hold: { request } }, { until: { held: 1 } }];
}

function drillOf(service: Service, { outputs, perSecond }: Habits, scenario: Scenario): Drill {
  const { name, about, instances, inputReplicas = [INPUT_LEADER, COORDINATOR] } = scenario;
  const { run, reads, writes, key, value } = service;
  const app = serviceName(service);
  const drill: Drill = {
    name,
    about,
    cluster: {
      // A record that the cluster itself refuses or loses would say nothing of the service.
      "min.insync.replicas": 1,
      "transaction.state.log.min.isr": 1,
      "unclean.leader.election.enable": false,
      // No broker is fenced, and no replica leaves the ISR, just because the machine is busy.
      "broker.session.timeout.ms": 4000,
      "replica.lag.time.max.ms": 90_000,
      "offsets.topic.num.partitions": 1,
    },
    topics: {
      [reads]: { partitions: 3, replicas: inputReplicas, key, value },
      ...(writes !== undefined && { [writes]: { partitions: 3, replicas: [OUTPUT_LEADER, INPUT_LEADER] } }),
      ...scenario.topics,
    },
    apps: { [app]: { run, reads, writes, outputs, instances } },
    steps: [
      { traffic: { perSecond } },
      { until: { app, handled: 1, timeoutMs: 30_000 } },
      { until: { app, partition: "all", committed: 1 } },
      ...scenario.steps,
    ],
  };
  // Without the keys that are undefined.
  return JSON.parse(JSON.stringify(drill));
}

export const faultlessDrill = (service: Service): Drill =>
  drillOf(
    service,
    { ...USUAL_HABITS, outputs: "auto" },
    {
      name: "no-faults",
      about: "Nothing fails. This shows how many outputs an input gives, and how soon the service commits.",
      steps: [{ wait: 1000 }],
    },
  );

export function faultDrills(service: Service, habits: Habits): Drill[] {
  const { reads, writes } = service;
  const app = serviceName(service);
  const holdWrites: Step[] = [{ hold: { request: "Produce", topic: writes } }, { until: { held: 1 } }];
  const goesOn = { until: { app, partition: "all", newOutputs: 2 } } as const;
  const ofWriters = (scenario: Scenario): Scenario[] => (writes === undefined ? [] : [scenario]);
  const scenarios: Scenario[] = [
    ...ofWriters({
      name: "crash-before-write",
      about: "Its writes are held while its commits go through. It is killed, and the writes are discarded.",
      steps: [
        ...holdWrites,
        { until: { app, missed: 1, optional: true, timeoutMs: habits.commitWaitMs } },
        { kill: app },
        "heal",
        { start: app },
      ],
    }),
    {
      name: "crash-before-commit",
      about: "Its commits are held while its writes go through. It is killed, and the commits are discarded.",
      steps: [...holdCommits("TxnOffsetCommit"), { wait: 1000 }, { kill: app }, "heal", { start: app }],
    },
    {
      name: "crash-during-commit",
      about: "It is killed while it waits for the answer to a commit, which then takes effect.",
      steps: [...holdCommits("EndTxn"), { kill: app }, "release", { start: app }],
    },
    {
      name: "sigterm",
      about: "It gets SIGTERM in the middle of a burst of records.",
      steps: [
        { delay: [OUTPUT_LEADER, "clients", 50] },
        { produce: { count: 3 * habits.perSecond, await: false } },
        { until: { app, newOutputs: 2 } },
        { stop: app },
        "heal",
        { start: app },
      ],
    },
    {
      name: "paused-instance",
      about: "One of two instances is frozen past its session. The other takes over, and then the first wakes up.",
      instances: 2,
      steps: [
        { pause: `${app}/0` },
        // A transaction that it has left open lasts for up to 60 s.
        { until: { ...goesOn.until, timeoutMs: 100_000 } },
        { resume: `${app}/0` },
        { wait: 1000 },
        goesOn,
      ],
    },
    {
      name: "rebalance",
      about: "One of two instances leaves the group under traffic, and joins it again.",
      instances: 2,
      steps: [{ stop: `${app}/1` }, goesOn, { start: `${app}/1` }, goesOn],
    },
    {
      name: "killed-leader",
      about: `The leader of its topics is killed${writes ? ", before any follower has copied its latest output" : ""}.`,
      inputReplicas: [OUTPUT_LEADER, COORDINATOR],
      // Left to itself, this topic would need the link that is cut, and no transaction would get as far as its write.
      topics: { [TRANSACTION_TOPIC]: { partitions: 3, replicas: [COORDINATOR, INPUT_LEADER, OUTPUT_LEADER] } },
      steps: [
        { cut: [OUTPUT_LEADER, INPUT_LEADER] },
        ...(writes === undefined ? [] : [{ until: { topic: writes, uncopied: 1, timeoutMs: 70_000 } }]),
        { wait: 500 },
        { kill: OUTPUT_LEADER },
        "heal",
        { until: { topic: reads, partition: "all", leader: COORDINATOR } },
        { start: OUTPUT_LEADER },
        goesOn,
      ],
    },
    {
      name: "killed-coordinator",
      about: "Its group's coordinator is killed, with a commit unanswered.",
      steps: [...holdCommits("TxnOffsetCommit"), { kill: "coordinator" }, "heal", { start: "coordinator" }, goesOn],
    },
    ...ofWriters({
      name: "lost-acks",
      about: "A write is stored, and its acknowledgement is lost with its connection.",
      steps: [...holdWrites, { "drop-acks": OUTPUT_LEADER }, "release", { wait: 1000 }, "heal", goesOn],
    }),
  ];
  return scenarios.map((scenario) => drillOf(service, habits, scenario));
}

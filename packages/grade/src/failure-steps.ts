// Turns a failure into the steps of a drill. The steps include a wait that ends only once the fault has hit a request
// or a process. So if the steps end without a problem, the failure has really been tried. They begin and end with the
// service caught up, so that one failure can follow another in the same drill.
import type { Step } from "@tidemark/drills";
import { hitBy, isFallback, type Failure } from "./failures.ts";
import { dependencyNamed, type ServiceProfile } from "./service-profile.ts";

// Broker 1 is the coordinator, broker 2 leads the topic whose writes fail, and broker 3 leads all other topics. So a
// write that is to fail never shares a connection with a commit or another write. Holding one would hold both.
export const [COORDINATOR, TARGET_LEADER, OTHER_LEADER] = [1, 2, 3];

/** This outlasts the 30 s after which clients give up on a request, and back-offs that double from 1 s to 16 s. */
const LONG_MS = 35_000;
/** This outlasts the five retries of kafkajs. */
const RETRIES_MS = 15_000;
/**
 * This outlasts two rounds of the 5 s timer at which clients commit by default, even if the service has shown no timer.
 */
const TIMERS_MS = 12_000;
/** This outlasts the 3 s that a member may take to hear of a rebalance. */
const REBALANCE_MS = 6000;
const SLOW_WRITE_MS = 200;
/**
 * A save may take many messages, and takes effect near its end. So a refusal or a hold is tried only on its first
 * message and on this many of its last.
 */
const [REFUSED_STEPS, HELD_STEPS] = [9, 6];

interface FailureContext {
  readonly app: string;
  readonly reads: string;
  readonly profile: ServiceProfile;
  /** Whether an earlier failure has left a second instance running. */
  readonly hasTwo: boolean;
}

/** The topic or the dependency whose writes fail. */
const targetOf = (failure: Failure, profile: ServiceProfile): string | undefined =>
  hitBy(isFallback(failure) ? { write: failure.write } : failure, profile);

/** The topic whose leader is broker 2, if it matters to the failure. */
export const topicOf = (failure: Failure, profile: ServiceProfile): string | undefined =>
  profile.writes.find((topic) => topic === targetOf(failure, profile));

export const needsTwo = ({ sequel }: Failure): boolean => sequel === "pause" || sequel === "leave";

export const leavesTwo = ({ sequel }: Failure): boolean => sequel === "pause" || sequel === "join";

/**
 * The steps of a fault. `begin` comes before the load, `land` lasts until the fault has hit, and `mend` follows `heal`.
 */
interface FaultSteps {
  readonly begin: Step[];
  readonly land: Step[];
  readonly mend?: Step[];
}

/**
 * How long a fault on writes lasts before the next part of the failure. A sequel other than a kill has waits of its
 * own, so the fault then lasts only a moment before it.
 */
export function lastingMs({ write, sequel }: Failure, { commitWaitMs }: ServiceProfile): number {
  if (write === "write-held-once" && sequel === "kill") return commitWaitMs;
  const timersMs = Math.max(TIMERS_MS, commitWaitMs);
  const alone: Partial<Record<NonNullable<typeof write>, number>> = {
    "write-held": Math.max(LONG_MS, commitWaitMs),
    "write-held-once": commitWaitMs,
    "write-refused": LONG_MS,
    "write-poisoned": timersMs,
    "write-retriable": RETRIES_MS,
    "write-timed-out": TIMERS_MS,
    "fallback-held": timersMs,
    "fallback-refused": TIMERS_MS,
  };
  const ms = write && alone[write];
  return ms === undefined ? 0 : sequel === undefined ? ms : sequel === "kill" ? timersMs : 1000;
}

/**
 * A fault on a single write is tried in several rounds, since the result depends on which write it hits. Each number
 * says how many writes pass first in one round. In a backlog, chance picks the record. Without a backlog, the rounds go
 * through the messages of one save.
 */
export function roundsOf(failure: Failure, profile: ServiceProfile): number[] {
  const { load, write, commit, sequel } = failure;
  if (load && write === "write-refused-once") return (commit ?? sequel) ? [3] : [0, 3, 0, 0, 0];
  if (load) return [0];
  const { messages = 1 } = dependencyNamed(profile, targetOf(failure, profile)) ?? {};
  const isHeld = write === "write-held-once" || write === "write-late";
  const isSingle = isHeld || write === "write-refused-once" || write === "write-unanswered";
  if (!isSingle || commit || (sequel && !(isHeld && sequel === "kill"))) return [0];
  const last = isHeld ? HELD_STEPS : REFUSED_STEPS;
  return Array.from({ length: messages }, (_, after) => after).filter(
    (after) => after === 0 || after >= messages - last,
  );
}

const aimOf = ({ app, profile }: FailureContext): Step => ({ aim: { app, restartAfterMs: profile.restartAfterMs } });

const burstOf = (count: number): Step => ({ produce: { count: Math.ceil(count), await: false } });

const trickleOf = ({ perSecond }: ServiceProfile): Step => ({ traffic: { perSecond } });

/** The steps that make the writes to a topic or a dependency fail. */
interface WriteFaults {
  hold(which?: WriteChoice): Step;
  /** Refuses writes. A topic gives an error that no client retries, and that none treats as fatal to its producer. */
  refuse(which?: WriteChoice): Step;
  /** Makes writes fail as they do while their server is away. */
  makeUnavailable(): Step;
  /** Lets writes be stored, but does not tell the service so. */
  leaveInDoubt(which?: WriteChoice): Step;
}

type WriteChoice = { times?: number; after?: number | undefined; containing?: string };

function writesTo(target: string | undefined, profile: ServiceProfile): WriteFaults {
  if (dependencyNamed(profile, target)) {
    return {
      hold: (which) => ({ hold: { to: target!, ...which } }),
      refuse: (which) => ({ fail: { to: target!, ...which } }),
      makeUnavailable: () => ({ fail: { to: target!, error: "reset" } }),
      leaveInDoubt: (which) => ({ fail: { to: target!, carriedOut: true, ...which } }),
    };
  }
  const produce = { request: "Produce", topic: target };
  return {
    hold: (which) => ({ hold: { ...produce, ...which } }),
    refuse: (which) => ({
      fail: { ...produce, error: "INVALID_RECORD", ...which, onePartition: which?.times === 1 || undefined },
    }),
    makeUnavailable: () => ({ fail: { ...produce, error: "NOT_ENOUGH_REPLICAS" } }),
    leaveInDoubt: (which) => ({ fail: { ...produce, error: "REQUEST_TIMED_OUT", carriedOut: true, ...which } }),
  };
}

const TOUCHED: Step = { until: { touched: 1 } };

/**
 * The steps of a fault on a single write, for all its rounds. `stay` follows each hit, and `end` comes between two
 * rounds.
 */
function inRounds(
  failure: Failure,
  context: FailureContext,
  fault: (which: WriteChoice) => Step,
  { stay = [], end = [] }: { stay?: Step[]; end?: Step[] } = {},
): FaultSteps {
  const { app, profile } = context;
  const [first, ...later] = roundsOf(failure, profile).map((after) => fault({ times: 1, after: after || undefined }));
  const goesOn: Step = { until: { app, partition: "all", newOutputs: 1 } };
  // The service must be idle before a round, so that the count of messages begins at the start of a save.
  const rest: Step[] = [{ traffic: "stop" }, { until: { app, pending: 0, idle: true, optional: true } }];
  const [before, load] = failure.load ? [[], burstOf(profile.backlog / 2)] : [rest, trickleOf(profile)];
  const again = later.flatMap((step) => [...end, goesOn, ...before, aimOf(context), step, load, TOUCHED, ...stay]);
  return { begin: [first!], land: [TOUCHED, ...stay, ...again] };
}

/** Slows every write, so that a backlog lasts. This is used if the failure has no other fault on writes. */
const slowWrites = ({ writes, dependencies }: ServiceProfile): Step[] => [
  ...(writes.length > 0 ? [{ delay: [TARGET_LEADER, "clients", SLOW_WRITE_MS / 2] }] : []),
  ...dependencies.map(({ name, messages }) => ({ hold: { to: name, ms: Math.ceil(SLOW_WRITE_MS / messages) } })),
];

function writeSteps(failure: Failure, context: FailureContext): FaultSteps {
  const { app, reads, profile } = context;
  const [topic, writes] = [topicOf(failure, profile), writesTo(targetOf(failure, profile), profile)];
  const lasting: Step = { wait: lastingMs(failure, profile) };
  const lasts = (fault: Step): FaultSteps => ({ begin: [fault], land: [TOUCHED, lasting] });
  switch (failure.write) {
    case undefined:
      return { begin: failure.load ? slowWrites(profile) : [], land: [] };
    case "write-held":
      return lasts(writes.hold());
    case "write-held-once": {
      const end: Step[] = failure.sequel === "kill" ? [{ kill: app }, "heal", { start: app }] : ["release"];
      return inRounds(failure, context, (which) => writes.hold(which), { stay: [lasting], end });
    }
    case "write-late": {
      // The held write may keep a lock for which the new process waits.
      const redone: Step = { until: { app, partition: "all", newOutputs: 1, optional: true, timeoutMs: REBALANCE_MS } };
      const stay: Step[] = [{ kill: app }, { start: app }, redone];
      return inRounds(failure, context, (which) => writes.hold(which), { stay, end: ["release"] });
    }
    case "write-refused-once":
      return inRounds(failure, context, (which) => writes.refuse(which));
    case "write-refused":
      return lasts(writes.refuse());
    case "write-poisoned":
      // This keeps one record unfinished for a long time while later ones finish. A single refusal would do so only for
      // a moment.
      return lasts(writes.refuse({ containing: "{id}" }));
    case "write-retriable":
      return lasts(writes.makeUnavailable());
    case "write-timed-out":
      return lasts(writes.leaveInDoubt());
    case "write-unanswered":
      if (topic === undefined) return inRounds(failure, context, (which) => writes.leaveInDoubt(which));
      return { begin: [writes.hold()], land: [TOUCHED, { "drop-acks": TARGET_LEADER }, "release", { wait: 1000 }] };
    case "write-lost": {
      const uncopied = topic === undefined ? [] : [{ until: { topic, uncopied: 1, timeoutMs: 70_000 } }];
      return {
        begin: [{ cut: [TARGET_LEADER, OTHER_LEADER] }],
        land: [...uncopied, { wait: 500 }, { kill: TARGET_LEADER }],
        mend: [{ until: { topic: reads, partition: "all", leader: COORDINATOR } }, { start: TARGET_LEADER }],
      };
    }
    case "fallback-held":
    case "fallback-refused": {
      // Every output is refused, since it is not known which of them the service's fallback is for.
      const outputs = [...profile.writes.slice(0, 1), ...profile.dependencies.map(({ name }) => name)];
      const fallback = writesTo(failure.on, profile);
      // The wait is optional. A service that retries for ever never writes to its fallback, and that is correct too.
      const reached: Step = { until: { touched: 1, optional: true, timeoutMs: RETRIES_MS } };
      return {
        begin: [
          ...outputs.map((target) => writesTo(target, profile).refuse()),
          failure.write === "fallback-held" ? fallback.hold() : fallback.refuse(),
        ],
        land: [reached, lasting],
      };
    }
  }
}

/**
 * A commit is an OffsetCommit, or else a TxnOffsetCommit followed by an EndTxn. A fault hits OffsetCommit and only one
 * of those two. If a service commits its offsets outside its transactions, that shows only if a transaction can end
 * while the OffsetCommit is held.
 */
function commitSteps({ write, commit }: Failure, { profile }: FailureContext): FaultSteps {
  const request = ["OffsetCommit", commit === "commit-late" ? "EndTxn" : "TxnOffsetCommit"];
  // While its writes fail, a correct service has nothing to commit, so the wait is then optional.
  const touched: Step = { until: { touched: 1, ...(write && { optional: true, timeoutMs: profile.commitWaitMs }) } };
  switch (commit) {
    case undefined:
      return { begin: [], land: [] };
    case "commit-held":
      return { begin: [{ hold: { request } }], land: [touched, { wait: 1000 }] };
    case "commit-late":
      return { begin: [{ hold: { request } }], land: [touched] };
    case "commit-refused":
      // Unlike a rebalance, this error does not send the client back to its last commit.
      return { begin: [{ fail: { request, error: "GROUP_AUTHORIZATION_FAILED", times: 1 } }], land: [touched] };
    case "coordinator-dead":
      return { begin: [{ hold: { request } }], land: [touched, { kill: COORDINATOR }], mend: [{ start: COORDINATOR }] };
  }
}

function sequelSteps({ write, commit, sequel }: Failure, { app }: FailureContext): Omit<FaultSteps, "begin"> {
  // A member that waits for a write or a commit may not take part in a rebalance until the fault has ended.
  const patience = (write ?? commit) && { optional: true, timeoutMs: REBALANCE_MS };
  const [rebalanced, whole]: [Step, Step] = [
    { until: { app, stable: true, ...patience } },
    { until: { app, stable: true } },
  ];
  switch (sequel) {
    case undefined:
      return { land: [] };
    case "kill":
      return { land: [{ kill: app }], mend: [{ start: app }] };
    case "sigterm":
      return { land: [{ stop: app }], mend: [{ start: app }] };
    case "join":
      return { land: [{ start: `${app}/1` }, rebalanced, { wait: 1000 }], mend: [whole] };
    case "leave":
      return { land: [{ stop: `${app}/1` }, rebalanced] };
    case "pause": {
      // A transaction that the frozen instance has left open keeps the other's outputs from showing.
      const tookOver: Step = { until: { app, partition: "all", newOutputs: 1, optional: true, timeoutMs: 3000 } };
      return {
        land: [{ pause: `${app}/0` }, rebalanced, tookOver, { resume: `${app}/0` }, { wait: 1000 }],
        mend: [whole],
      };
    }
  }
}

export function stepsOfFailure(failure: Failure, context: FailureContext): Step[] {
  const { app, profile, hasTwo } = context;
  const write = writeSteps(failure, context);
  const commit = commitSteps(failure, context);
  const sequel = sequelSteps(failure, context);
  const instances: Step[] = needsTwo(failure)
    ? [...(hasTwo ? [] : [{ start: `${app}/1` }]), { until: { app, stable: true } }]
    : hasTwo
      ? [{ kill: `${app}/1` }, { until: { app, stable: true } }]
      : [];
  const load: Step[] = [...(failure.load ? [burstOf(profile.backlog)] : []), trickleOf(profile)];
  // A refusal of a commit is set up first, so that it hits the commit that follows a failed write. A hold is set up
  // afterwards, since a held commit would keep some services from writing at all.
  const [early, late] =
    failure.commit === "commit-refused" ? [commit.begin, [{ wait: 1000 }]] : [[], [...commit.begin, ...commit.land]];
  const faults: Step[] = failure.write
    ? [...early, ...write.begin, ...load, ...write.land, ...late]
    : [
        ...write.begin,
        ...commit.begin,
        ...load,
        ...(failure.commit ? commit.land : [{ until: { app, newOutputs: 1 } }]),
      ];
  const isHeld = faults.some((step) => typeof step === "object" && "hold" in step);
  // The held requests of a dead process are discarded by `heal`, unless the failure is that they arrive late.
  const isDead = failure.sequel === "kill" || failure.sequel === "sigterm";
  return [
    aimOf(context),
    ...instances,
    ...faults,
    ...sequel.land,
    ...(isHeld && (!isDead || failure.commit === "commit-late") ? (["release"] as const) : []),
    "heal",
    ...[write, commit, sequel].flatMap(({ mend = [] }) => mend),
    { until: { app, partition: "all", newOutputs: 1 } },
    { traffic: "stop" },
    // A service may have skipped a record and not committed since. Its commit of these later records shows that.
    { produce: profile.tail },
    { until: { app, pending: 0, caughtUp: true } },
  ];
}

// A failure as the steps of a drill. Each has a wait that comes true only once its fault has landed, so steps that end
// without a problem have tried it. They begin and end with the service caught up, and so can follow one another.
import type { Step } from "@tidemark/drills";
import { hitBy, isFallback, type Failure } from "./failures.ts";
import { dependencyNamed, type ServiceProfile } from "./service-profile.ts";

// Broker 1 coordinates, 2 leads the topic under a fault and 3 all others. So a client never has such a write on one
// connection with a commit or another write, where holding either would hold both.
export const [COORDINATOR, TARGET_LEADER, OTHER_LEADER] = [1, 2, 3];

/** Past the 30 s after which clients give up on a request, and past back-offs that double from 1 s to 16 s. */
const LONG_MS = 35_000;
/** Past kafkajs's five retries. */
const RETRIES_MS = 15_000;
/** Past two rounds of the 5 s timer at which clients commit by default, whether or not the service has shown it. */
const TIMERS_MS = 12_000;
/** Past the 3 s in which a member hears of a rebalance. */
const REBALANCE_MS = 6000;
const SLOW_WRITE_MS = 200;
/** Of a longer save, only the first message and this many of the last are tried. It takes effect near its end. */
const [REFUSED_STEPS, HELD_STEPS] = [9, 6];

export interface FailureContext {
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

/** A fault as three lists of steps: before the load, until it has landed, and what mends it after `heal`. */
interface FaultSteps {
  readonly begin: Step[];
  readonly land: Step[];
  readonly mend?: Step[];
}

/** How long a fault on writes stays before the failure goes on. A sequel other than a kill has waits of its own. */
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
 * It matters which write is the single one that fails. So such a fault comes in rounds, and each number says how many
 * writes pass first. In a backlog, chance picks the record. Without one, the rounds go through the messages of one save.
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

/** What can be done to the writes to a topic or a dependency. */
interface WriteFaults {
  hold(which?: WriteChoice): Step;
  /** A topic gives an error that no client retries, and that none takes for the end of its producer. */
  refuse(which?: WriteChoice): Step;
  /** They fail as they do while their server is away. */
  putOff(): Step;
  /** They are stored, and the service is not told so. */
  leaveInDoubt(which?: WriteChoice): Step;
}

type WriteChoice = { times?: number; after?: number | undefined; containing?: string };

function writesTo(target: string | undefined, profile: ServiceProfile): WriteFaults {
  if (dependencyNamed(profile, target)) {
    return {
      hold: (which) => ({ hold: { to: target!, ...which } }),
      refuse: (which) => ({ fail: { to: target!, ...which } }),
      putOff: () => ({ fail: { to: target!, error: "reset" } }),
      leaveInDoubt: (which) => ({ fail: { to: target!, carriedOut: true, ...which } }),
    };
  }
  const produce = { request: "Produce", topic: target };
  return {
    hold: (which) => ({ hold: { ...produce, ...which } }),
    refuse: (which) => ({
      fail: { ...produce, error: "INVALID_RECORD", ...which, onePartition: which?.times === 1 || undefined },
    }),
    putOff: () => ({ fail: { ...produce, error: "NOT_ENOUGH_REPLICAS" } }),
    leaveInDoubt: (which) => ({ fail: { ...produce, error: "REQUEST_TIMED_OUT", carriedOut: true, ...which } }),
  };
}

const TOUCHED: Step = { until: { touched: 1 } };

/** A fault on a single write, in its rounds. `stay` follows each landing, and `end` comes between two rounds. */
function inRounds(
  failure: Failure,
  context: FailureContext,
  fault: (which: WriteChoice) => Step,
  { stay = [], end = [] }: { stay?: Step[]; end?: Step[] } = {},
): FaultSteps {
  const { app, profile } = context;
  const [first, ...later] = roundsOf(failure, profile).map((after) => fault({ times: 1, after: after || undefined }));
  const goesOn: Step = { until: { app, partition: "all", newOutputs: 1 } };
  // Messages are counted from the start of a save only if none is under way.
  const rest: Step[] = [{ traffic: "stop" }, { until: { app, pending: 0, idle: true, optional: true } }];
  const [before, load] = failure.load ? [[], burstOf(profile.backlog / 2)] : [rest, trickleOf(profile)];
  const again = later.flatMap((step) => [...end, goesOn, ...before, aimOf(context), step, load, TOUCHED, ...stay]);
  return { begin: [first!], land: [TOUCHED, ...stay, ...again] };
}

/** Under a backlog with no other fault on writes, each is slow, so that the backlog lasts. */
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
      // One record stays unfinished for long while later ones finish. After a single refusal that lasts only a moment.
      return lasts(writes.refuse({ containing: "{id}" }));
    case "write-retriable":
      return lasts(writes.putOff());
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
      // Any of them may be the one whose failure the service meets with its fallback.
      const outputs = [...profile.writes.slice(0, 1), ...profile.dependencies.map(({ name }) => name)];
      const fallback = writesTo(failure.on, profile);
      // A service that retries for ever never writes to its fallback, and is right in that.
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
 * A commit is an OffsetCommit, or a TxnOffsetCommit and its EndTxn. Only one of these two is held at a time: a service
 * that commits outside its transactions shows that only if they can end while its OffsetCommit waits.
 */
function commitSteps({ write, commit }: Failure, { profile }: FailureContext): FaultSteps {
  const request = ["OffsetCommit", commit === "commit-late" ? "EndTxn" : "TxnOffsetCommit"];
  // While its writes fail, a right service has nothing to commit.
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
  const [write, commit, sequel] = [
    writeSteps(failure, context),
    commitSteps(failure, context),
    sequelSteps(failure, context),
  ];
  const instances: Step[] = needsTwo(failure)
    ? [...(hasTwo ? [] : [{ start: `${app}/1` }]), { until: { app, stable: true } }]
    : hasTwo
      ? [{ kill: `${app}/1` }, { until: { app, stable: true } }]
      : [];
  const load: Step[] = [...(failure.load ? [burstOf(profile.backlog)] : []), trickleOf(profile)];
  // A refusal waits for the commit that follows a failed write. A hold would keep some services from writing at all.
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
  // What a process had sent is discarded once it has died, unless it is to land late.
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
    // A service that has skipped a record without committing shows that by its commit of these later ones.
    { produce: profile.tail },
    { until: { app, pending: 0, caughtUp: true } },
  ];
}

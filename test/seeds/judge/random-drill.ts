// Drills that nobody wrote: every step and action, several partitions, retention, compaction, groups,
// transactions, unsafe settings.
import { ACTION_NAMES, ACTIONS } from "@tidemark/cluster";
import { checkDrill, repairSteps } from "@tidemark/drills";
import { Dice } from "@tidemark/simulator";
import { groupMoves, randomGroupSettings } from "./group-moves.ts";

const FATAL = ACTION_NAMES.filter((name) => ACTIONS[name].repairedBy[0] === "start");

function randomSettings(dice, replicationFactor) {
  const config = {
    "min.insync.replicas": dice.int(1, Math.min(2, replicationFactor)),
    "unclean.leader.election.enable": dice.chance(0.5),
    ...(dice.chance(0.25) && { "replica.truncation.policy": dice.pick(["high-watermark", "leader-leo"]) }),
    ...(dice.chance(0.1) && { "flush.messages": dice.pick([1, 3]) }),
  };
  const cleaning = dice.pick(["none", "none", "none", "size", "size", "time", "compact"]);
  if (cleaning !== "none") config["segment.bytes"] = dice.pick([100, 200, 400]);
  if (cleaning === "size") config["retention.bytes"] = dice.pick([100, 300, 600]);
  if (cleaning === "time") config["retention.ms"] = dice.pick([500, 3000]);
  if (cleaning === "compact") {
    const eager = { "min.cleanable.dirty.ratio": 0.01, "delete.retention.ms": dice.pick([0, 500, 60_000]) };
    Object.assign(config, { "cleanup.policy": "compact", ...eager });
  }
  const acks = dice.pick(["0", "1", "all", "all"]);
  const producer = {
    acks,
    ...(acks === "all" && dice.chance(0.4) && { "enable.idempotence": false }),
    ...(dice.chance(0.15) && { retries: 0 }),
    ...(dice.chance(0.3) && { "batch.size": 1 }),
    ...(dice.chance(0.85) && { "request.timeout.ms": 700, "delivery.timeout.ms": 2000 }),
  };
  const cluster = {
    "replica.lag.time.max.ms": dice.pick([1000, 2000]),
    "log.retention.check.interval.ms": 200,
    "log.cleaner.backoff.ms": 200,
    "eligible.leader.replicas.enable": dice.chance(0.3),
  };
  return { config, producer, cluster };
}

/** Each move returns steps that are legal after those before it. */
function movesOf(dice, { ids, replicationFactor, partitions, isKeyed, hasGroup, hasTransactions }) {
  const away = new Map();
  const others = (id) => [...ids.filter((other) => other !== id), "controller", "clients"];
  const write = (count, awaited = true) => {
    const keyed = isKeyed && { key: dice.pick(["a", "b", "c"]), tombstone: dice.chance(0.4) };
    return { produce: { count, await: awaited, ...keyed } };
  };
  const fault = () => {
    const name = dice.pick([...ACTION_NAMES.filter((one) => !["start", "resume"].includes(one)), "kill", "cut"]);
    const [first, second] = ACTIONS[name].takes;
    if (first === undefined) return [name];
    if (first === "requests") return [{ hold: { request: "Produce", times: dice.int(1, 3) } }];
    if (first === "failure") {
      const error = dice.pick(["NOT_LEADER_OR_FOLLOWER", "REQUEST_TIMED_OUT", "INVALID_RECORD"]);
      return [{ fail: { request: "Produce", error, times: dice.int(1, 3) } }];
    }
    const running = ids.filter((id) => !away.has(id));
    const node = first === "node" && dice.chance(0.1) ? "controller" : dice.pick(running.length > 0 ? running : ids);
    // A dead node cannot be paused, and a paused one with a full disk would die before it could be started.
    if (["pause", "fill-disk"].includes(name) && away.has(node)) return [];
    const repairs = repairSteps(name, node);
    if (repairs.some((step) => step !== "heal")) away.set(node, repairs);
    const rest = ACTIONS[name].takes
      .slice(1)
      .map((kind) => (kind === "ms" ? dice.pick([50, 800, 3000]) : dice.pick(others(node))));
    return [{ [name]: second ? [node, ...rest] : node }];
  };
  const repair = () => {
    if (away.size === 0 || dice.chance(0.3)) return ["heal"];
    const [node, steps] = dice.pick([...away]);
    away.delete(node);
    return steps;
  };
  const isCalm = () => away.size === 0;
  const admin = () => {
    if (!isCalm()) return [];
    const replicas = dice.shuffled(ids).slice(0, replicationFactor);
    const change = dice.pick([{ "min.insync.replicas": dice.int(1, 2) }, { "unclean.leader.election.enable": true }]);
    const reassign = { partition: dice.int(0, partitions - 1), replicas };
    return ["heal", dice.pick([{ reassign }, { set: change }, { elect: dice.pick(["preferred", "unclean"]) }])];
  };
  // Single faults seldom leave a stale replica in charge, which is where histories part.
  const staleReplica = () => {
    const running = dice.shuffled(ids.filter((id) => !away.has(id)));
    if (running.length < 2) return [];
    const [stale, ...rest] = running;
    const [leave, end] = [
      dice.pick(["stop", "kill", "kill", "wipe-disk"]),
      () => dice.pick([...FATAL, "kill", "stop"]),
    ];
    const meanwhile = Array.from({ length: dice.int(1, isKeyed ? 9 : 5) }, () => [
      write(dice.int(1, 2)),
      { wait: 450 },
    ]).flat();
    const comeBack = dice.chance(0.5) ? [{ start: stale }, { wait: dice.pick([0, 5, 1000]) }] : [];
    for (const id of rest) away.set(id, repairSteps("kill", id));
    const takeOver = [...rest.map((id) => ({ [end()]: id })), { start: stale }, { wait: 2000 }];
    return [{ [leave]: stale }, ...meanwhile, ...comeBack, ...takeOver];
  };
  const lostAnswers = () => [
    { "drop-acks": dice.pick(ids) },
    write(3, false),
    { wait: dice.int(1, 1000) },
    write(2, false),
    "heal",
  ];
  const quickElections = () => {
    const [first, second] = dice.shuffled(ids.filter((id) => !away.has(id)));
    if (second === undefined) return [];
    for (const id of [first, second]) away.set(id, repairSteps("kill", id));
    return [
      { delay: [first, second, 300] },
      write(2),
      { kill: first },
      { wait: dice.pick([0, 1700]) },
      { [dice.pick(FATAL)]: second },
    ];
  };
  const restartAll = () => {
    const steps = dice.shuffled([...away.values()]).flat();
    away.clear();
    return [
      "heal",
      ...steps.filter((step) => step !== "heal"),
      ...ids.map((id) => ({ start: id })),
      { wait: dice.pick([0, 2000]) },
    ];
  };
  const traffic = () => (isKeyed || hasTransactions ? [] : [{ traffic: { perSecond: 20, count: dice.int(5, 30) } }]);
  const wait = () => [dice.pick([{ wait: dice.int(1, 3500) }, { wait: 2500 }, { until: { leader: "any" } }])];
  const burst = () => Array.from({ length: dice.int(1, 6) }, () => write(dice.int(1, 2), false));
  // Only a log that is flushed outlasts this, so a topic may keep records that their coordinator has forgotten.
  const blackout = () => [...restartAll(), ...ids.map((id) => ({ "power-off": id })), ...restartAll()];
  const limits = { canDeleteRecords: !isKeyed, canDeleteTopic: !hasTransactions };
  const group = hasGroup && groupMoves(dice, { write, isCalm, restartAll, ...limits });
  return {
    write,
    group,
    blackout,
    others: [
      fault,
      fault,
      fault,
      fault,
      fault,
      repair,
      repair,
      repair,
      restartAll,
      staleReplica,
      staleReplica,
      lostAnswers,
      quickElections,
      admin,
      traffic,
      burst,
    ],
    wait,
  };
}

/** Puts each write into a transaction, and ends those at random places, some without waiting for the answer. */
function inTransactions(dice, steps) {
  let isOpen = false;
  return steps.flatMap((step) => {
    const begins = !isOpen && step.produce !== undefined;
    const ends = (isOpen ||= begins) && dice.chance(0.3);
    isOpen &&= !ends;
    const end = ends ? [{ [dice.pick(["commit", "commit", "abort"])]: { await: dice.chance(0.6) } }] : [];
    return [...(begins ? ["begin"] : []), step, ...end];
  });
}

function transactionSettings(dice, ids, { producer, config }) {
  const { "enable.idempotence": _idempotence, retries: _retries, ...kept } = producer;
  return {
    producer: {
      ...kept,
      acks: "all",
      "transactional.id": "random",
      "transaction.timeout.ms": dice.pick([3000, 60_000]),
    },
    config: { ...config, ...(dice.chance(0.5) && { "flush.messages": 1 }) },
    cluster: { "transaction.version": dice.pick([1, 2]), "transaction.state.log.min.isr": dice.pick([1, 2]) },
    transactionCoordinators: dice.shuffled(ids).slice(0, dice.int(2, ids.length)),
  };
}

export function randomDrill(seed) {
  const dice = new Dice(seed);
  const ids = [1, 2, 3, 4].slice(0, dice.pick([2, 3, 3, 3, 4]));
  const [replicationFactor, partitions] = [
    Math.min(ids.length, dice.pick([1, 2, 2, 3, 3, 3])),
    dice.pick([1, 1, 2, 3]),
  ];
  const settings = randomSettings(dice, replicationFactor);
  const isKeyed = "cleanup.policy" in settings.config;
  const [hasGroup, hasTransactions] = [dice.chance(0.4), !isKeyed && dice.chance(0.25)];
  const ofGroup = hasGroup && randomGroupSettings(dice);
  const ofTransactions = hasTransactions && transactionSettings(dice, ids, settings);
  const { config, producer, transactionCoordinators } = { ...settings, ...ofTransactions };
  const shape = { ids, replicationFactor, partitions, isKeyed, hasGroup, hasTransactions };
  const { write, group, blackout, others, wait } = movesOf(dice, shape);
  const steps = [...(hasGroup && dice.chance(0.6) ? group.join("a") : []), write(dice.int(1, 8))];
  for (let rounds = dice.int(2, 6); rounds > 0; rounds--) {
    const isRare = (hasGroup || hasTransactions) && dice.chance(0.12);
    steps.push(...(isRare ? blackout : dice.pick(hasGroup && dice.chance(0.5) ? group.all : others))());
    if (dice.chance(0.4)) steps.push(...wait());
    if (dice.chance(0.6)) steps.push(write(dice.int(1, 4), dice.chance(0.6)));
  }
  const isolation = hasTransactions && dice.chance(0.7) && { "isolation.level": "read_committed" };
  const drill = {
    brokers: ids.length,
    cluster: { ...settings.cluster, ...ofGroup.cluster, ...ofTransactions.cluster },
    topic: { partitions, replicationFactor, config },
    producer,
    ...(hasGroup && { consumer: { ...ofGroup.consumer, ...isolation } }),
    ...(hasTransactions && { transactionCoordinators }),
    steps: hasTransactions ? inTransactions(dice, steps) : steps,
  };
  return checkDrill(drill, `random-${seed}`);
}

// Makes up the drills of both judges. They use every action, several partitions, retention, compaction, groups,
// transactions and unsafe settings.
import { ACTIONS } from "@tidemark/cluster";
import { checkDrill } from "@tidemark/drills";
import { Dice, FAULT_NAMES, RandomStory } from "@tidemark/simulator";
import { groupMoves, randomGroupSettings } from "./group-moves.ts";

const FATAL = FAULT_NAMES.filter((name) => ACTIONS[name].repairedBy[0] === "start");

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

/** A move is a function that returns the next few steps. A move that is listed twice is drawn twice as often. */
function movesOf(dice, { ids, replicationFactor, partitions, isKeyed, hasGroup, hasTransactions }) {
  const victims = [...ids, ...ids, ...ids, "controller"];
  const story = new RandomStory(dice, { victims, peers: [...ids, "controller", "clients"], delaysMs: [50, 800, 3000] });
  const running = () => dice.shuffled(ids.filter(story.isRunning));
  const write = (count, awaited = true) => {
    const keyed = isKeyed && { key: dice.pick(["a", "b", "c"]), tombstone: dice.chance(0.4) };
    return { produce: { count, await: awaited, ...keyed } };
  };
  const fault = () => {
    // A broker that is already down can still lose its disk.
    if (!ids.some(story.isRunning)) return [story.inflict({ [dice.pick(FATAL)]: dice.pick(ids) })];
    return [story.inflict(story.drawFault(dice.pick([...FAULT_NAMES, "kill", "cut"])))];
  };
  const repair = () => (story.needsRepair ? story.repairOne() : ["heal"]);
  const isCalm = () => victims.every(story.isRunning);
  const admin = () => {
    if (!isCalm()) return [];
    const replicas = dice.shuffled(ids).slice(0, replicationFactor);
    const change = dice.pick([{ "min.insync.replicas": dice.int(1, 2) }, { "unclean.leader.election.enable": true }]);
    const reassign = { partition: dice.int(0, partitions - 1), replicas };
    return ["heal", dice.pick([{ reassign }, { set: change }, { elect: dice.pick(["preferred", "unclean"]) }])];
  };
  // Single faults seldom leave a stale replica in charge, and that is when the logs of replicas diverge.
  const staleReplica = () => {
    const [stale, ...rest] = running();
    if (rest.length === 0) return [];
    const leave = dice.pick(["stop", "kill", "kill", "wipe-disk"]);
    const meanwhile = Array.from({ length: dice.int(1, isKeyed ? 9 : 5) }, () => [
      write(dice.int(1, 2)),
      { wait: 450 },
    ]).flat();
    const comeBack = dice.chance(0.5) ? [{ start: stale }, { wait: dice.pick([0, 5, 1000]) }] : [];
    const deaths = rest.map((id) => story.inflict({ [dice.pick([...FATAL, "kill", "stop"])]: id }));
    return [{ [leave]: stale }, ...meanwhile, ...comeBack, ...deaths, { start: stale }, { wait: 2000 }];
  };
  const lostAnswers = () => [
    { "drop-acks": dice.pick(ids) },
    write(3, false),
    { wait: dice.int(1, 1000) },
    write(2, false),
    "heal",
  ];
  // A leader that is cut off goes on acknowledging writes after its successor has been elected.
  const staleLeader = () => [story.inflict({ isolate: dice.pick(ids) }), { wait: 2500 }, write(2)];
  const quickElections = () => {
    const [first, second] = running();
    if (second === undefined) return [];
    const faults = [{ delay: [first, second, 300] }, { kill: first }, { [dice.pick(FATAL)]: second }];
    const [delay, firstDeath, secondDeath] = faults.map((step) => story.inflict(step));
    return [delay, write(2), firstDeath, { wait: dice.pick([0, 1700]) }, secondDeath];
  };
  const startAll = ids.map((id) => ({ start: id }));
  const restartAll = () => ["heal", ...story.repairAll(), ...startAll, { wait: dice.pick([0, 2000]) }];
  const traffic = () => (isKeyed || hasTransactions ? [] : [{ traffic: { perSecond: 20, count: dice.int(5, 30) } }]);
  const wait = () => [dice.pick([{ wait: dice.int(1, 3500) }, { wait: 2500 }, { until: { leader: "any" } }])];
  const burst = () => Array.from({ length: dice.int(1, 6) }, () => write(dice.int(1, 2), false));
  // Only a flushed log outlasts a blackout, so a topic may keep records that their coordinator has forgotten.
  const blackout = () => [...restartAll(), ...ids.map((id) => ({ "power-off": id })), ...restartAll()];
  const limits = { canDeleteRecords: !isKeyed, canDeleteTopic: !hasTransactions };
  const group = hasGroup && groupMoves(dice, { write, isCalm, restartAll, ...limits });
  const scenes = [restartAll, staleReplica, staleReplica, lostAnswers, quickElections, admin, traffic, burst];
  const plainMoves = [...Array(4).fill(fault), staleLeader, ...Array(3).fill(repair), ...scenes];
  return { write, group, blackout, plainMoves, wait };
}

/** Puts each write into a transaction, and ends the transactions at random places, at times without waiting. */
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
  const replicationFactor = Math.min(ids.length, dice.pick([1, 2, 2, 3, 3, 3]));
  const partitions = dice.pick([1, 1, 2, 3]);
  const settings = randomSettings(dice, replicationFactor);
  const isKeyed = "cleanup.policy" in settings.config;
  const [hasGroup, hasTransactions] = [dice.chance(0.4), !isKeyed && dice.chance(0.25)];
  const ofGroup = hasGroup && randomGroupSettings(dice);
  const ofTransactions = hasTransactions && transactionSettings(dice, ids, settings);
  const { config, producer, transactionCoordinators } = { ...settings, ...ofTransactions };
  const shape = { ids, replicationFactor, partitions, isKeyed, hasGroup, hasTransactions };
  const { write, group, blackout, plainMoves, wait } = movesOf(dice, shape);
  const steps = [...(hasGroup && dice.chance(0.6) ? group.join("a") : []), write(dice.int(1, 8))];
  for (let rounds = dice.int(2, 6); rounds > 0; rounds--) {
    const isRare = (hasGroup || hasTransactions) && dice.chance(0.12);
    steps.push(...(isRare ? blackout : dice.pick(hasGroup && dice.chance(0.5) ? group.all : plainMoves))());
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

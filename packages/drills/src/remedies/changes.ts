// Lists the changes of settings that are worth a replay. Every change makes the drill safer, and none weakens a
// setting.
import { resolveProducerConfig } from "@tidemark/client";
import { checkSettings, ConfigError, resolveConfig, serverConfigs, topicConfigs } from "@tidemark/metadata";
import type { Settings, TopicConfig } from "@tidemark/metadata";
import type { Drill, TopicSpec } from "../language/schema.ts";
import { allPartitionsOf, clusterSpecOf, producerNames, producerSettingsOf, topicsOf } from "../language/settings.ts";
import { consumerSettingsOf, transactionalProducers } from "../language/settings.ts";
import { hasStep, joinArgs, stepsOf } from "../language/step.ts";
import { withSettings } from "../settings/with-settings.ts";

const MAX_IDEMPOTENT_IN_FLIGHT = 5;

/** The fewest replicas that a partition has at any step. A higher min ISR would stop a healthy cluster. */
function fewestReplicas(drill: Drill): number {
  const moves = stepsOf(drill).flatMap((step) =>
    typeof step === "object" && "reassign" in step ? [step.reassign] : [],
  );
  const lists = [...allPartitionsOf(drill), ...moves.map((move) => (Array.isArray(move) ? move : move.replicas))];
  return Math.min(...lists.map(({ length }) => length));
}

/** For each setting that could be safer, its safer values, the mildest first. */
function saferValues(drill: Drill, isSkipping: boolean): Settings[][] {
  // A group's commits and a transaction's state lie in internal topics, which take the cluster's defaults.
  const usesInternal = hasStep(drill, "join") || transactionalProducers(drill).length > 0;
  const topics = [...topicsOf(drill), ...(usesInternal ? [{ name: "internal" }] : [])];
  const all = topics.flatMap((topic) => producerNames(drill).map((name) => saferFor(drill, topic, name)));
  // `--set` reaches every topic and producer, so it must not lower any topic's min ISR.
  const minIsrs = topics.map((topic) => topicConfigOf(drill, topic)["min.insync.replicas"]);
  const isNoLower = (set: Settings): boolean => Number(set["min.insync.replicas"] ?? Infinity) >= Math.max(...minIsrs);
  const merged = all[0]!.map((_, index) => {
    const values = all.flatMap((options) => options[index] || []).filter(isNoLower);
    const byValue = new Map(values.map((set) => [Object.values(set)[0]!, set]));
    return [...byValue].sort(([a], [b]) => Number(a) - Number(b)).map(([, set]) => set);
  });
  return [...(isSkipping ? againstSkipping(drill).map((set) => [set]) : []), ...merged].filter(
    ({ length }) => length > 0,
  );
}

/**
 * The changes that can keep a group from skipping records: they keep records or commits for longer, or make the group
 * start at the earliest offset.
 */
export function againstSkipping(drill: Drill): Settings[] {
  const joins = stepsOf(drill).flatMap((step) =>
    typeof step === "object" && "join" in step ? joinArgs(step.join) : [],
  );
  const members = [undefined, ...joins.map(({ config }) => config)].map((own) => consumerSettingsOf(drill, own));
  const topics = topicsOf(drill).map((topic) => topicConfigOf(drill, topic));
  const [keepMs, keepMinutes] = [
    topicConfigs["retention.ms"].default,
    serverConfigs["offsets.retention.minutes"].default,
  ];
  const minutes = resolveConfig(serverConfigs, clusterSpecOf(drill).settings)["offsets.retention.minutes"];
  // `--set` reaches every topic, so it must not shorten the retention of any.
  const times = topics.map((topic) => topic["retention.ms"]);
  const longestMs = times.includes(-1) ? -1 : Math.max(keepMs, ...times);
  const changes: (Settings | false)[] = [
    members.some((member) => member["auto.offset.reset"] !== "earliest") && { "auto.offset.reset": "earliest" },
    topics.some((topic) => topic["retention.bytes"] >= 0) && { "retention.bytes": "-1" },
    times.some((ms) => ms >= 0 && ms < keepMs) && { "retention.ms": String(longestMs) },
    minutes < keepMinutes && { "offsets.retention.minutes": String(keepMinutes) },
  ];
  return changes.filter((change) => change !== false);
}

const topicConfigOf = (drill: Drill, { config = {} }: TopicSpec): TopicConfig =>
  resolveConfig(topicConfigs, clusterSpecOf(drill).settings, checkSettings(topicConfigs, config));

/** For one topic and one producer, the safer values of each setting. False stands for a setting that cannot help. */
function saferFor(drill: Drill, spec: TopicSpec, producerName: string): (Settings[] | false)[] {
  const cluster = clusterSpecOf(drill).settings;
  const topic = topicConfigOf(drill, spec);
  const producer = resolveProducerConfig(producerSettingsOf(drill, producerName));
  const minIsr = topic["min.insync.replicas"];
  const higher = Array.from({ length: fewestReplicas(drill) - minIsr }, (_, index) => String(minIsr + 1 + index));
  const inFlight = "max.in.flight.requests.per.connection";
  const fewerInFlight = producer[inFlight] > MAX_IDEMPOTENT_IN_FLIGHT && { [inFlight]: `${MAX_IDEMPOTENT_IN_FLIGHT}` };
  const cutsPower = hasStep(drill, "power-off");
  const keepTombstones = topicConfigs["delete.retention.ms"].default;
  const [server, hasTransactions] = [resolveConfig(serverConfigs, cluster), producer["transactional.id"] !== ""];
  const verification = "transaction.partition.verification.enable";
  const readsAll = hasStep(drill, "join") && drill.consumer?.["isolation.level"] !== "read_committed";
  return [
    hasTransactions && readsAll && [{ "isolation.level": "read_committed" }],
    hasTransactions && !server[verification] && [{ [verification]: "true" }],
    hasTransactions && server["transaction.version"] < 2 && [{ "transaction.version": "2" }],
    hasTransactions && server["transaction.state.log.min.isr"] < 2 && [{ "transaction.state.log.min.isr": "2" }],
    producer.acks !== "all" && [{ acks: "all" }],
    !producer["enable.idempotence"] && [{ "enable.idempotence": "true", ...fewerInFlight }],
    higher.map((value) => ({ "min.insync.replicas": value })),
    topic["unclean.leader.election.enable"] && [{ "unclean.leader.election.enable": "false" }],
    cluster["eligible.leader.replicas.enable"] !== "true" && [{ "eligible.leader.replicas.enable": "true" }],
    cutsPower && topic["flush.messages"] > 1 && [{ "flush.messages": "1" }],
    topic["replica.truncation.policy"] !== "leader-epoch" && [{ "replica.truncation.policy": "leader-epoch" }],
    topic["delete.retention.ms"] < keepTombstones && [{ "delete.retention.ms": String(keepTombstones) }],
  ];
}

/**
 * Rules out a set whose configs conflict, and one that switches on idempotence where its other changes already do.
 * Idempotence needs acks=all, and comes with acks=all unless it was switched off.
 */
function isWorthTrying(drill: Drill, { "enable.idempotence": idempotence, ...rest }: Settings): boolean {
  const isIdempotent = (set: Settings): boolean =>
    producerNames(drill)
      .map((name) => resolveProducerConfig(producerSettingsOf(withSettings(drill, set), name)))
      .every((config) => config["enable.idempotence"]);
  try {
    const without = isIdempotent(rest);
    return idempotence === undefined || (!without && isIdempotent({ ...rest, "enable.idempotence": idempotence }));
  } catch (error) {
    if (error instanceof ConfigError) return false;
    throw error;
  }
}

/** Every combination of safer settings, those that change the fewest first. */
export function saferSettings(drill: Drill, isSkipping: boolean): Settings[] {
  let sets: Settings[] = [{}];
  for (const values of saferValues(drill, isSkipping)) {
    sets = [...sets, ...values.flatMap((value) => sets.map((set) => ({ ...set, ...value })))];
  }
  const size = (set: Settings): number => Object.keys(set).length;
  return sets.filter((set) => size(set) > 0 && isWorthTrying(drill, set)).sort((a, b) => size(a) - size(b));
}

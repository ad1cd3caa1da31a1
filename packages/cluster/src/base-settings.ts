// The settings with which tidemark starts a whole cluster. Every setting that a user gives overrides them.
import { formatConfigValue, serverConfigs, type Settings } from "@tidemark/metadata";
import { BadInputError } from "@tidemark/runtime";

/**
 * These shorten Kafka's timers, so that a person need not wait long for a failure to show. They also give the internal
 * topics few enough partitions to watch.
 */
export const BASE_SETTINGS: Settings = {
  "broker.session.timeout.ms": "3000",
  "broker.heartbeat.interval.ms": "500",
  "replica.lag.time.max.ms": "4000",
  "replica.fetch.backoff.ms": "250",
  "log.retention.check.interval.ms": "5000",
  "group.initial.rebalance.delay.ms": "0",
  "group.consumer.heartbeat.interval.ms": "500",
  "offsets.topic.num.partitions": "3",
  "transaction.state.log.num.partitions": "3",
  "transaction.abort.timed.out.transaction.cleanup.interval.ms": "1000",
};

const SESSIONS = [
  ["broker", "broker.heartbeat.interval.ms", "broker.session.timeout.ms"],
  ["member", "group.consumer.heartbeat.interval.ms", "group.consumer.session.timeout.ms"],
] as const;

/**
 * Adds the base settings to the given ones. If a session is shortened, its heartbeat interval is shortened too, since
 * otherwise every broker or member would be fenced again and again.
 */
export function withBaseSettings(given: Settings): Settings {
  const settings = { ...BASE_SETTINGS, ...given };
  for (const [who, heartbeat, session] of SESSIONS) {
    const [sessionMs, heartbeatMs] = [
      Number(settings[session] ?? serverConfigs[session].default),
      Number(settings[heartbeat]),
    ];
    if (given[heartbeat] === undefined)
      settings[heartbeat] = String(Math.min(heartbeatMs, Math.floor(sessionMs / 2) || 1));
    else if (heartbeatMs >= sessionMs) {
      throw new BadInputError(
        `With ${heartbeat}=${heartbeatMs}, every ${who} would miss its ${session}=${sessionMs}. Set a longer session.`,
      );
    }
  }
  return settings;
}

/** Each pair is an interval and the time-out that must be longer than that interval. */
export const PAIRED_TIMERS = [
  ["broker.heartbeat.interval.ms", "broker.session.timeout.ms"],
  ["replica.fetch.wait.max.ms", "replica.lag.time.max.ms"],
] as const;

/**
 * A config file that sets an interval but not its time-out relies on Kafka's default time-out. This adds that default,
 * so that `BASE_SETTINGS` does not shorten it.
 */
export function withPairedTimeouts(file: Settings): Settings {
  const timeouts = PAIRED_TIMERS.filter(([interval]) => interval in file).map(([, timeout]) => timeout);
  return { ...kafkaDefaults(timeouts), ...file };
}

export const kafkaDefaults = (names: readonly (keyof typeof serverConfigs)[]): Settings =>
  Object.fromEntries(names.map((name) => [name, formatConfigValue(serverConfigs[name].default)]));

/**
 * Warnings about settings that need more brokers than the cluster has. They are printed at the start, since a client
 * may run into the problem only much later. `wayOut` begins the advice, and is followed by the number of brokers
 * needed.
 */
export function describeTooFewBrokers(settings: Settings, brokers: number, wayOut: string): string[] {
  const harms = {
    "default.replication.factor": "a topic must name its own replication factor",
    "min.insync.replicas": "acks=all writes can be refused",
    "offsets.topic.replication.factor": "Kafka would have no groups, while tidemark uses fewer replicas",
    "transaction.state.log.replication.factor": "Kafka would have no transactions, while tidemark uses fewer replicas",
  };
  return Object.entries(harms)
    .filter(([name]) => Number(settings[name]) > brokers)
    .map(
      ([name, harm]) =>
        `${name}=${settings[name]} is above the number of brokers, so ${harm}. ${wayOut} ${settings[name]}.`,
    );
}

// What lies beneath all the settings that people give, in any cluster that tidemark runs whole.
import { formatConfigValue, serverConfigs, type Settings } from "@tidemark/metadata";
import { BadInputError } from "@tidemark/runtime";

/** Kafka's failure timers, shortened so that a person need not wait for them, and few enough partitions to watch. */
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

/** Heartbeats keep pace with a shortened session, or every broker or member would be fenced again and again. */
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

/** An interval, and the time-out that it was chosen for. */
export const PAIRED_TIMERS = [
  ["broker.heartbeat.interval.ms", "broker.session.timeout.ms"],
  ["replica.fetch.wait.max.ms", "replica.lag.time.max.ms"],
] as const;

/** A broker's file that names only an interval counts on Kafka's time-out, which the lab would shorten. */
export function withPairedTimeouts(file: Settings): Settings {
  const timeouts = PAIRED_TIMERS.filter(([interval]) => interval in file).map(([, timeout]) => timeout);
  return { ...kafkaDefaults(timeouts), ...file };
}

export const kafkaDefaults = (names: readonly (keyof typeof serverConfigs)[]): Settings =>
  Object.fromEntries(names.map((name) => [name, formatConfigValue(serverConfigs[name].default)]));

/** Said at the start, since a client may meet it much later. `wayOut` is followed by the number that is needed. */
export function describeTooFewBrokers(settings: Settings, brokers: number, wayOut: string): string[] {
  const harms = {
    "default.replication.factor": "a topic must name its own replication factor",
    "min.insync.replicas": "acks=all writes can be refused",
    "offsets.topic.replication.factor": "Kafka would have no groups, where tidemark makes do with fewer replicas",
    "transaction.state.log.replication.factor":
      "Kafka would have no transactions, where tidemark makes do with fewer replicas",
  };
  return Object.entries(harms)
    .filter(([name]) => Number(settings[name]) > brokers)
    .map(
      ([name, harm]) =>
        `${name}=${settings[name]} is above the number of brokers, so ${harm}. ${wayOut} ${settings[name]}.`,
    );
}

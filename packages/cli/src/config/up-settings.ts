import { formatConfigValue, pickSettings, producerConfigs, serverAndProducerConfigs } from "@tidemark/metadata";
import { serverConfigs, type Settings } from "@tidemark/metadata";
import { readClusterSettings, type SettingArguments } from "./read-settings.ts";

/** An interval, and the time-out that it was chosen for. */
const PAIRED_TIMERS = [
  ["broker.heartbeat.interval.ms", "broker.session.timeout.ms"],
  ["replica.fetch.wait.max.ms", "replica.lag.time.max.ms"],
] as const;

/** The configs of the cluster that `up` runs, and of its demo traffic. */
export function readUpSettings(argv: SettingArguments): { server: Settings; producer: Settings; notes: string[] } {
  const { file, set, notes } = readClusterSettings(argv, serverAndProducerConfigs);
  // A file that names only the interval counts on Kafka's time-out, which the lab would shorten.
  const timeouts = PAIRED_TIMERS.filter(([interval]) => interval in file).map(([, timeout]) => [
    timeout,
    formatConfigValue(serverConfigs[timeout].default),
  ]);
  const server = { ...Object.fromEntries(timeouts), ...file, ...pickSettings(serverConfigs, set) };
  return { server, producer: pickSettings(producerConfigs, set), notes };
}

/** Said at the start, since a client may meet it much later, or only time out. */
export function describeTooFewBrokers(settings: Settings, brokers: number): string[] {
  const harms = {
    "default.replication.factor": "a topic must name its own replication factor",
    "min.insync.replicas": "acks=all writes can be refused",
  };
  return Object.entries(harms)
    .filter(([name]) => Number(settings[name]) > brokers)
    .map(
      ([name, harm]) =>
        `${name}=${settings[name]} is above the number of brokers, so ${harm}. Add --brokers ${settings[name]}.`,
    );
}

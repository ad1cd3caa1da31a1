import { checkSettings, pickSettings, producerConfigs, serverConfigs, topicConfigs } from "@tidemark/protocol";
import type { Settings, SettingsInit } from "@tidemark/protocol";
import type { ClusterSpec } from "../cluster.ts";
import type { Drill } from "./schema.ts";

const DEFAULT_BROKERS = 3;
const REQUEST_TIMEOUT_MS = 3500;
const DELIVERY_TIMEOUT_MS = 5000;

/** What `--set` may name. */
export const drillConfigs = { ...serverConfigs, ...producerConfigs };

/** Timers shorter still than the lab's, and no election that the drill did not cause. */
const DRILL_SETTINGS: Settings = {
  "broker.session.timeout.ms": "1500",
  "broker.heartbeat.interval.ms": "200",
  "replica.lag.time.max.ms": "2000",
  "replica.fetch.wait.max.ms": "200",
  "group.min.session.timeout.ms": "1000",
  "auto.leader.rebalance.enable": "false",
};

export const brokerCount = (drill: Pick<Drill, "brokers">): number => drill.brokers ?? DEFAULT_BROKERS;

/** The cluster that a drill needs. */
export function clusterSpecOf(drill: Drill): ClusterSpec {
  const settings = { ...DRILL_SETTINGS, ...checkSettings(serverConfigs, drill.cluster ?? {}) };
  return { brokers: brokerCount(drill), settings };
}

/** The replicas of each partition. */
export function assignmentsOf(drill: Pick<Drill, "brokers" | "topic">): number[][] {
  const { replicas, partitions = 1, replicationFactor = Math.min(brokerCount(drill), 3) } = drill.topic ?? {};
  if (Array.isArray(replicas?.[0])) return replicas as number[][];
  const spread = (partition: number): number[] =>
    Array.from({ length: replicationFactor }, (_, index) => ((partition + index) % brokerCount(drill)) + 1);
  return Array.from({ length: partitions }, (_, partition) => (replicas as number[] | undefined) ?? spread(partition));
}

/** Short time-outs, which give way to the drill's own so that the two never contradict each other. */
export function producerSettingsOf(drill: Pick<Drill, "producer">): Settings {
  const given = checkSettings(producerConfigs, drill.producer ?? {});
  const linger = Number(given["linger.ms"] ?? 0);
  const room = Math.max(1, Number(given["delivery.timeout.ms"] ?? Infinity) - linger);
  const request = Number(given["request.timeout.ms"] ?? Math.min(REQUEST_TIMEOUT_MS, room));
  const delivery = String(Math.max(DELIVERY_TIMEOUT_MS, request + linger));
  return { "request.timeout.ms": String(request), "delivery.timeout.ms": delivery, "max.block.ms": delivery, ...given };
}

/** The drill with each setting put where it belongs: on the topic, the producer or the cluster. */
export function withSettings(drill: Drill, init: SettingsInit): Drill {
  const settings = checkSettings(drillConfigs, init);
  const [topic, producer] = [pickSettings(topicConfigs, settings), pickSettings(producerConfigs, settings)];
  const cluster = Object.entries(settings).filter(([name]) => !(name in topic || name in producer));
  return {
    ...drill,
    cluster: { ...drill.cluster, ...Object.fromEntries(cluster) },
    topic: { ...drill.topic, config: { ...drill.topic?.config, ...topic } },
    producer: { ...drill.producer, ...producer },
  };
}

/** Names the rules that a report's numbers hold for. */
export function describeRules(settings: Settings): string {
  const rules =
    settings["eligible.leader.replicas.enable"] === "true"
      ? "eligible leader replicas (Kafka 4.1 and later)"
      : "classic ISR (Kafka 3.5)";
  const policy = settings["replica.truncation.policy"] ?? "leader-epoch";
  return policy === "leader-epoch" ? rules : `${rules}, with ${policy} truncation (Kafka before 0.11)`;
}

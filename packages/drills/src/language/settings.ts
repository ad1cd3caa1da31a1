// Reads a drill's cluster, topics, producers and consumers, and fills in the defaults for what the file leaves out.
import { rackOf, type ClusterSpec } from "@tidemark/cluster";
import { stripeReplicas } from "@tidemark/controller";
import { checkSettings, consumerConfigs, producerConfigs, serverConfigs } from "@tidemark/metadata";
import type { Settings, SettingsInit } from "@tidemark/metadata";
import type { Drill, TopicSpec } from "./schema.ts";

const DEFAULT_BROKERS = 3;
const REQUEST_TIMEOUT_MS = 3500;
const DELIVERY_TIMEOUT_MS = 5000;
const MEMBER_SESSION_MS = 2500;

/**
 * Every drill's cluster gets these settings. The timers are even shorter than those of `tidemark up`, and no election
 * happens that the drill did not cause.
 */
export const DRILL_SETTINGS: Settings = {
  "broker.session.timeout.ms": "1500",
  "broker.heartbeat.interval.ms": "200",
  "replica.lag.time.max.ms": "2000",
  "replica.fetch.wait.max.ms": "200",
  "group.min.session.timeout.ms": "1000",
  "auto.leader.rebalance.enable": "false",
};

export const brokerCount = ({ brokers, racks = {} }: Pick<Drill, "brokers" | "racks">): number =>
  brokers ?? (Object.values(racks).flat().length || DEFAULT_BROKERS);

/** The cluster that a drill needs. */
export function clusterSpecOf(drill: Drill): ClusterSpec {
  const pinned = {
    ...(drill.groupCoordinators && { "offsets.topic.num.partitions": "1" }),
    ...(drill.transactionCoordinators && { "transaction.state.log.num.partitions": "1" }),
  };
  // Under the consumer protocol the brokers set the session time-out. The drill's own members get a short one. Apps
  // keep Kafka's default, which they can meet even on a busy machine.
  const own = checkSettings(serverConfigs, drill.cluster ?? {});
  const sessionMs = Math.max(MEMBER_SESSION_MS, 3 * Number(own["group.consumer.heartbeat.interval.ms"] ?? 0));
  const ofMembers = !drill.apps && { "group.consumer.session.timeout.ms": String(sessionMs) };
  const settings = { ...DRILL_SETTINGS, ...ofMembers, ...own, ...pinned };
  return { brokers: brokerCount(drill), ...(drill.racks && { racks: drill.racks }), settings };
}

export function topicsOf({ topic, topics }: Pick<Drill, "topic" | "topics">): TopicSpec[] {
  if (topics === undefined) return [{ ...topic, name: topic?.name ?? "drill" }];
  return Object.entries(topics).map(([name, spec]) => ({ ...spec, name }));
}

export const producerNames = ({ producers }: Pick<Drill, "producers">): string[] =>
  Object.keys(producers ?? { main: {} });

export const transactionalProducers = (drill: Pick<Drill, "producer" | "producers">): string[] =>
  producerNames(drill).filter((name) => producerSettingsOf(drill, name)["transactional.id"]);

/** The replicas of each partition, by default of the first topic. */
export function assignmentsOf(
  drill: Pick<Drill, "brokers" | "racks" | "topic" | "topics">,
  topic = topicsOf(drill)[0]!,
): number[][] {
  const { replicas, partitions = 1, replicationFactor = Math.min(brokerCount(drill), 3) } = topic;
  if (Array.isArray(replicas?.[0])) return replicas as number[][];
  const { racks = {} } = drill;
  const brokers = Array.from({ length: brokerCount(drill) }, (_, index) => ({
    id: index + 1,
    rack: rackOf(racks, index + 1),
    active: true,
  }));
  const spread = (partition: number): number[] =>
    Object.keys(racks).length > 0
      ? stripeReplicas(brokers, partition, replicationFactor)
      : Array.from({ length: replicationFactor }, (_, index) => ((partition + index) % brokerCount(drill)) + 1);
  return Array.from({ length: partitions }, (_, partition) => (replicas as number[] | undefined) ?? spread(partition));
}

/**
 * A producer's configs. The default time-outs are short, and adapt to the drill's own so that the two never conflict.
 */
export function producerSettingsOf(
  drill: Pick<Drill, "producer" | "producers">,
  name = producerNames(drill)[0]!,
): Settings {
  const given = checkSettings(producerConfigs, { ...drill.producer, ...drill.producers?.[name] });
  const linger = Number(given["linger.ms"] ?? 0);
  const room = Math.max(1, Number(given["delivery.timeout.ms"] ?? Infinity) - linger);
  const request = Number(given["request.timeout.ms"] ?? Math.min(REQUEST_TIMEOUT_MS, room));
  const delivery = String(Math.max(DELIVERY_TIMEOUT_MS, request + linger));
  return { "request.timeout.ms": String(request), "delivery.timeout.ms": delivery, "max.block.ms": delivery, ...given };
}

/**
 * A group member's configs. By default a member commits only when a step says so, and its session is short, so that a
 * crash is noticed soon. The heartbeat interval shrinks with the session.
 */
export function consumerSettingsOf(
  { cluster, consumer }: Pick<Drill, "cluster" | "consumer">,
  own?: SettingsInit,
): Settings {
  const given = checkSettings(consumerConfigs, { ...consumer, ...own });
  const shortestMs = Number(cluster?.["group.min.session.timeout.ms"] ?? 0);
  const session = given["session.timeout.ms"] ?? String(Math.max(MEMBER_SESSION_MS, shortestMs));
  const heartbeat = String(Math.ceil(Math.min(200, Number(session) / 3)));
  return {
    "auto.offset.reset": "earliest",
    "enable.auto.commit": "false",
    // A member must not auto-create the topic in the moment between its deletion and the drill's creating it again.
    "allow.auto.create.topics": "false",
    ...(given["group.protocol"] !== "consumer" && {
      "session.timeout.ms": session,
      "heartbeat.interval.ms": heartbeat,
    }),
    ...given,
  };
}

/** The replicas of each partition of every topic. */
export const allPartitionsOf = (drill: Drill): number[][] =>
  topicsOf(drill).flatMap((topic) => assignmentsOf(drill, topic));

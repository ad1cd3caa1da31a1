import type { ReplicaView } from "@tidemark/metadata";
import { errorName } from "@tidemark/protocol";
import { Metrics, type Series } from "@tidemark/runtime/node";
import type { Broker } from "../broker.ts";
import type { RequestStats } from "./request-stats.ts";

const LATENCY_BUCKETS = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30];

type Views = ReplicaView[];

const led = (views: Views): Views => views.filter(({ role }) => role === "leader");

/** A replica that a reassignment is still adding does not count as missing from the ISR. */
const isUnderReplicated = ({ isr, replicas, adding }: ReplicaView): boolean =>
  isr.length < replicas.length - adding.length;

const followerLags = ({ topic, partition, leo, followers }: ReplicaView): Series[] =>
  followers.flatMap((one) =>
    one.leo === null ? [] : [[{ topic, partition, follower: one.id }, leo - one.leo] as const],
  );

/**
 * A metric that Kafka also has gets the name that the JMX exporter's example rules give it, so that alerts and
 * dashboards made for Kafka work.
 */
export function brokerMetrics(broker: Broker, stats: RequestStats): Metrics<Views> {
  const metrics = new Metrics(() => broker.replicaViews());
  const countLed = (name: string, help: string, test: (view: ReplicaView) => boolean): void =>
    metrics.gauge(`kafka_server_replicamanager_${name}`, help, (views) => led(views).filter(test).length);
  countLed("leadercount", "Partitions that this broker leads.", () => true);
  countLed("underreplicatedpartitions", "Led partitions with a replica outside the ISR.", isUnderReplicated);
  countLed("underminisrpartitioncount", "Led partitions below the min ISR.", (one) => one.isr.length < one.minIsr);
  countLed("atminisrpartitioncount", "Led partitions exactly at the min ISR.", (one) => one.isr.length === one.minIsr);
  metrics.gauge("kafka_server_replicamanager_partitioncount", "Replicas on this broker.", (views) => views.length);

  const { accepted } = broker.alterPartition;
  metrics.counter(
    "kafka_server_replicamanager_isrshrinks_total",
    "Accepted proposals to shrink an ISR.",
    () => accepted.shrinks,
  );
  metrics.counter(
    "kafka_server_replicamanager_isrexpands_total",
    "Accepted proposals to grow an ISR.",
    () => accepted.expands,
  );

  const perReplica = (name: string, help: string, read: (view: ReplicaView) => number): void => {
    const series = (view: ReplicaView): Series => [{ topic: view.topic, partition: view.partition }, read(view)];
    metrics.gauge(name, help, (views) => views.map(series), ["topic", "partition"]);
  };
  perReplica("kafka_log_log_logstartoffset", "The replica's first offset.", (view) => view.logStartOffset);
  perReplica("kafka_log_log_logendoffset", "The replica's log end offset.", (view) => view.leo);
  perReplica("kafka_log_log_size", "Bytes in the replica's segments.", (view) => view.sizeBytes);
  perReplica("tidemark_high_watermark", "The replica's high watermark.", (view) => view.highWatermark);
  metrics.gauge(
    "tidemark_follower_lag_records",
    "The leader's log end offset minus the follower's, as of its last fetch.",
    (views) => views.flatMap(followerLags),
    ["topic", "partition", "follower"],
  );

  metrics.counter(
    "kafka_network_requestmetrics_requests_total",
    "Requests handled.",
    () => [...stats.requests].map(([request, count]) => [{ request }, count]),
    ["request"],
  );
  metrics.counter(
    "kafka_network_requestmetrics_errors_total",
    "Answers to writes, one for each partition in a response. NONE is a success.",
    () => [...stats.produceOutcomes].map(([code, count]) => [{ request: "Produce", error: errorName(code) }, count]),
    ["request", "error"],
  );
  const latency = metrics.histogram(
    "tidemark_request_duration_seconds",
    "Time to handle a request, waiting included. Recorded from the first scrape on.",
    LATENCY_BUCKETS,
    ["request"],
  );
  stats.onLatency = (request, elapsedMs) => latency.observe({ request }, elapsedMs / 1000);
  return metrics;
}

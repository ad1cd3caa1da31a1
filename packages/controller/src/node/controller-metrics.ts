import { NO_LEADER, type MetadataImage, type PartitionState } from "@tidemark/metadata";
import { Metrics } from "@tidemark/runtime/node";

/**
 * The metrics have the names that the JMX exporter's example rules give Kafka's. A standby controller has no metadata,
 * and reports zeros as Kafka's standbys do.
 */
export function controllerMetrics(
  activeImage: () => MetadataImage | undefined,
  elections: { readonly unclean: number },
): Metrics<MetadataImage | undefined> {
  const metrics = new Metrics(activeImage);
  const gauge = (name: string, help: string, read: (image: MetadataImage) => number): void =>
    metrics.gauge(`kafka_controller_kafkacontroller_${name}`, help, (image) => (image ? read(image) : 0));
  const partitions = (name: string, help: string, test: (partition: PartitionState) => boolean): void =>
    gauge(name, help, (image) => image.partitions().filter(test).length);
  const brokers = (name: string, help: string, fenced: boolean): void =>
    gauge(name, help, (image) => [...image.brokers.values()].filter((broker) => broker.fenced === fenced).length);

  gauge("activecontrollercount", "1 if this controller is the active one.", () => 1);
  brokers("activebrokercount", "Registered brokers that are not fenced.", false);
  brokers("fencedbrokercount", "Registered brokers that are fenced.", true);
  gauge("globaltopiccount", "Topics.", (image) => image.topics.size);
  partitions("globalpartitioncount", "Partitions.", () => true);
  partitions("offlinepartitionscount", "Partitions without a leader.", ({ leader }) => leader === NO_LEADER);
  partitions(
    "preferredreplicaimbalancecount",
    "Partitions that their first replica does not lead.",
    ({ leader, replicas }) => leader !== replicas[0],
  );
  metrics.counter(
    "kafka_controller_controllerstats_uncleanleaderelections_total",
    "Leaders chosen from outside the ISR and the eligible leader replicas.",
    () => elections.unclean,
  );
  return metrics;
}

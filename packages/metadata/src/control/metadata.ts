import { ZERO_UUID, type TopicNameOrId, type TopicPartition } from "@tidemark/protocol";
import type { Settings } from "../config/definition.ts";

export const NO_LEADER = -1;
export const NO_BROKER_EPOCH = -1;

export interface ClusterRecord {
  readonly type: "cluster";
  readonly clusterId: string;
  readonly nextProducerId: number;
  /** The settings that the controller was started with. Their topic configs are the defaults of every topic. */
  readonly settings: Settings;
}

export interface BrokerRegistration {
  readonly type: "broker";
  readonly id: number;
  /** The metadata version at which this run of the broker's process registered. */
  readonly epoch: number;
  readonly incarnationId: string;
  readonly host: string;
  readonly port: number;
  readonly rack?: string;
  readonly fenced: boolean;
  readonly shuttingDown: boolean;
}

export interface TopicRecord {
  readonly type: "topic";
  readonly name: string;
  /** Tells a topic from an earlier one of the same name. */
  readonly id: string;
  readonly settings: Settings;
}

export interface PartitionState extends TopicPartition {
  readonly type: "partition";
  /** The assigned replicas (AR). The first is the preferred leader. */
  readonly replicas: readonly number[];
  readonly isr: readonly number[];
  readonly leader: number;
  readonly leaderEpoch: number;
  /** Counts every change, so that a proposal made from older state is refused. */
  readonly partitionEpoch: number;
  /** True from an unclean election until the new leader has told the controller that it leads. */
  readonly recovering: boolean;
  /**
   * The replicas that a reassignment is adding and removing. All are in `replicas` until it completes. A replica that
   * one reassignment was adding, and that a second one takes away again, is in both lists.
   */
  readonly adding: readonly number[];
  readonly removing: readonly number[];
  /** Eligible leader replicas: outside the ISR, yet known to hold every committed record. */
  readonly elr: readonly number[];
  /** Who led when the ISR emptied, under the rules with eligible leader replicas. */
  readonly lastKnownLeader: number;
}

export interface TopicRemoval {
  readonly type: "topic-removed";
  readonly name: string;
}

/**
 * The controller stores and applies these records, and brokers fetch them. Each replaces the last about its subject.
 */
export type MetadataRecord = ClusterRecord | BrokerRegistration | TopicRecord | PartitionState | TopicRemoval;

export interface MetadataUpdate {
  readonly version: number;
  /** Whether `records` is the whole state, or only what changed since the version that was asked about. */
  readonly full: boolean;
  readonly records: readonly MetadataRecord[];
}

export interface TopicImage extends TopicRecord {
  readonly partitions: PartitionState[];
}

/** The state of the cluster that a run of metadata records adds up to. */
export class MetadataImage {
  version = 0;
  cluster: ClusterRecord = { type: "cluster", clusterId: "", nextProducerId: 0, settings: {} };
  readonly brokers = new Map<number, BrokerRegistration>();
  readonly topics = new Map<string, TopicImage>();
  /** This index is built when it is first needed after a change of topics. */
  private topicsById: Map<string, TopicImage> | undefined;

  apply({ version, full, records }: MetadataUpdate): this {
    if (full || records.some(({ type }) => type === "topic" || type === "topic-removed")) this.topicsById = undefined;
    if (full) {
      this.brokers.clear();
      this.topics.clear();
    }
    for (const record of records) {
      if (record.type === "cluster") this.cluster = record;
      else if (record.type === "broker") this.brokers.set(record.id, record);
      else if (record.type === "partition") this.topics.get(record.topic)!.partitions[record.partition] = record;
      else if (record.type === "topic-removed") this.topics.delete(record.name);
      else this.topics.set(record.name, { ...record, partitions: this.topics.get(record.name)?.partitions ?? [] });
    }
    this.version = version;
    return this;
  }

  snapshot(): MetadataUpdate {
    const topics = [...this.topics.values()].flatMap(({ partitions, ...topic }) => [topic, ...partitions]);
    return { version: this.version, full: true, records: [this.cluster, ...this.brokers.values(), ...topics] };
  }

  topicWithId(id: string): TopicImage | undefined {
    return (this.topicsById ??= new Map([...this.topics.values()].map((topic) => [topic.id, topic]))).get(id);
  }

  /** The name of the topic that a request means. Undefined for an id that no topic has. */
  nameOf({ name, id }: TopicNameOrId): string | undefined {
    return id === ZERO_UUID ? name : this.topicWithId(id)?.name;
  }

  partition(topic: string, partition: number): PartitionState | undefined {
    return this.topics.get(topic)?.partitions[partition];
  }

  partitions(): PartitionState[] {
    return [...this.topics.values()].flatMap((topic) => topic.partitions);
  }

  /** Whether a broker may lead, or join an ISR. */
  isActive(brokerId: number): boolean {
    const broker = this.brokers.get(brokerId);
    return broker !== undefined && !broker.fenced && !broker.shuttingDown;
  }

  /** True for the rules of Kafka 4.1 and later, false for the classic ISR of Kafka 3.5. */
  get elrEnabled(): boolean {
    return this.cluster.settings["eligible.leader.replicas.enable"] === "true";
  }
}

/** Under the classic rules a `min.insync.replicas` above the replication factor blocks every acks=all write. */
export function effectiveMinIsr(configured: number, replicaCount: number, elrEnabled: boolean): number {
  return elrEnabled ? Math.min(configured, replicaCount) : configured;
}

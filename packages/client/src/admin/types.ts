import type { SettingsInit } from "@tidemark/metadata";
import type { GroupProtocol, TopicPartition } from "@tidemark/protocol";

export interface NewTopic {
  /** `partitions` and `replicationFactor` default to the broker's settings. Leave both out if you give `assignment`. */
  readonly partitions?: number;
  readonly replicationFactor?: number;
  /** The replicas of each partition, with the preferred leader first. */
  readonly assignment?: readonly (readonly number[])[];
  readonly config?: SettingsInit;
}

export interface BrokerDescription {
  readonly id: number;
  readonly host: string;
  readonly port: number;
  readonly rack?: string;
}

export interface PartitionDescription {
  readonly partition: number;
  /** Null while the partition is offline. */
  readonly leader: number | null;
  readonly leaderEpoch: number;
  readonly replicas: number[];
  readonly isr: number[];
  readonly offlineReplicas: number[];
}

/** A move that is under way. `replicas` holds both the old and the new replicas. */
export interface Reassignment {
  readonly topic: string;
  readonly partition: number;
  readonly replicas: number[];
  readonly adding: number[];
  readonly removing: number[];
}

export interface TopicDescription {
  readonly name: string;
  readonly internal: boolean;
  readonly partitions: PartitionDescription[];
}

export interface ConfigEntry {
  readonly value: string | null;
  readonly source: "topic" | "broker" | "default";
}

export interface PartitionOffset extends TopicPartition {
  readonly offset: number;
}

export interface ElectionResult extends TopicPartition {
  /** Kafka's name for why no leader was elected, such as `ELECTION_NOT_NEEDED`. */
  readonly error?: string;
}

export interface GroupDescription {
  readonly groupId: string;
  /** The `group.protocol` of the group's members. */
  readonly type: GroupProtocol;
  /** Kafka's name, such as `Stable` or `Empty`. A group that does not exist is `Dead`. */
  readonly state: string;
  /** The name of its assignor. */
  readonly protocol: string;
  readonly members: { memberId: string; clientId: string; clientHost: string; assignment: TopicPartition[] }[];
}

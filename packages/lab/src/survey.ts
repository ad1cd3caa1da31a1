import { partitionName, type MetadataImage, type ReplicaView, type TopicPartition } from "@tidemark/protocol";
import type { NodeId } from "@tidemark/runtime";
import type { Cluster } from "./cluster.ts";

/** One partition as the controller has it, beside what each of its running replicas says. */
export interface PartitionSurvey extends TopicPartition {
  /** Null while the partition is offline. */
  readonly leader: number | null;
  readonly leaderEpoch: number;
  readonly replicas: readonly number[];
  readonly isr: readonly number[];
  /** Out-of-sync replicas. */
  readonly osr: readonly number[];
  readonly elr: readonly number[];
  readonly logs: readonly ReplicaView[];
}

export interface Survey {
  /** Undefined if the controller did not answer. The partitions are then as the brokers last heard of them. */
  readonly metadata: MetadataImage | undefined;
  readonly partitions: readonly PartitionSurvey[];
  /** Nodes that should be running, and did not answer. */
  readonly silent: readonly NodeId[];
}

type Known = TopicPartition &
  Pick<ReplicaView, "leader" | "leaderEpoch" | "replicas" | "isr"> & { elr?: readonly number[] };

/** `lastKnown` stands in for a controller that does not answer, and knows partitions whose brokers are all down. */
export async function surveyCluster(cluster: Cluster, lastKnown?: MetadataImage): Promise<Survey> {
  const [metadata, ...answers] = await Promise.all([
    cluster.metadata(),
    ...cluster.brokerIds.map((id) => cluster.replicas(id)),
  ]);
  const logs = new Map<string, ReplicaView[]>();
  for (const view of answers.flatMap((views) => views ?? [])) {
    logs.set(partitionName(view), [...(logs.get(partitionName(view)) ?? []), view]);
  }
  const newest = (views: ReplicaView[]): Known => views.reduce((a, b) => (b.leaderEpoch > a.leaderEpoch ? b : a));
  const known: Known[] = (metadata ?? lastKnown)?.partitions() ?? [...logs.values()].map(newest);
  const partitions = known.map(({ topic, partition, leader, leaderEpoch, replicas, isr, elr = [] }) => ({
    topic,
    partition,
    leader: leader < 0 ? null : leader,
    leaderEpoch,
    replicas,
    isr,
    osr: replicas.filter((id) => !isr.includes(id)),
    elr,
    logs: logs.get(partitionName({ topic, partition })) ?? [],
  }));
  partitions.sort((a, b) => (a.topic === b.topic ? a.partition - b.partition : a.topic < b.topic ? -1 : 1));
  const silent = [...(metadata ? [] : ["controller" as const]), ...cluster.brokerIds.filter((_, at) => !answers[at])];
  return { metadata, partitions, silent: silent.filter((node) => cluster.state(node) === "up") };
}

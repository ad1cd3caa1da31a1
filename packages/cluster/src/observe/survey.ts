// A survey asks the controller and every broker for their state, and puts the answers side by side for each partition.
import type { ReplicaView } from "@tidemark/metadata";
import { partitionName, type TopicPartition } from "@tidemark/protocol";
import type { NodeId } from "@tidemark/runtime";
import type { Observer } from "./observer.ts";

/**
 * The health of a partition, worst first. With "leader-away", its leader does not answer, and no election has happened
 * yet. With "unconfirmed", the controller has fenced its leader, which has not heard of that and still takes writes.
 */
export type PartitionHealth =
  "offline" | "leader-away" | "unconfirmed" | "under-min-isr" | "under-replicated" | "healthy";

/** One partition as the controller has it, beside what each of its running replicas says. */
export interface PartitionSurvey extends TopicPartition {
  /** This is null while the controller's metadata names no leader. */
  readonly leader: number | null;
  readonly leaderEpoch: number;
  readonly replicas: readonly number[];
  readonly isr: readonly number[];
  /** Out-of-sync replicas. */
  readonly osr: readonly number[];
  readonly elr: readonly number[];
  readonly health: PartitionHealth;
  readonly logs: readonly ReplicaView[];
}

export interface Survey {
  /**
   * The partitions as the controller last described them or, if it has never answered, as the brokers last heard of
   * them.
   */
  readonly partitions: readonly PartitionSurvey[];
  /** The nodes that should be running, but did not answer. */
  readonly silent: readonly NodeId[];
}

type KnownState = TopicPartition &
  Pick<ReplicaView, "leader" | "leaderEpoch" | "replicas" | "isr" | "adding"> & { elr?: readonly number[] };

/**
 * The controller's metadata is not enough to tell a partition's health. While the controller is dead or cut off, its
 * metadata shows nothing of what has happened since.
 */
function healthOf(
  state: KnownState,
  logs: readonly ReplicaView[],
  minIsr: number,
  answering: Set<number>,
): PartitionHealth {
  const { leader, isr, replicas, adding } = state;
  if (leader < 0) return logs.some(({ role }) => role === "leader") ? "unconfirmed" : "offline";
  if (!answering.has(leader)) return "leader-away";
  const inSync = isr.filter((id) => answering.has(id)).length;
  if (inSync < minIsr) return "under-min-isr";
  return inSync < replicas.length - adding.length ? "under-replicated" : "healthy";
}

export async function surveyCluster(observer: Observer): Promise<Survey> {
  const { cluster } = observer;
  const [, ...answers] = await Promise.all([observer.refresh(), ...cluster.brokerIds.map((id) => observer.views(id))]);
  const answering = new Set(cluster.brokerIds.filter((_, at) => answers[at]));
  const logsByName = new Map<string, ReplicaView[]>();
  for (const view of answers.flatMap((views) => views ?? [])) {
    logsByName.set(partitionName(view), [...(logsByName.get(partitionName(view)) ?? []), view]);
  }
  const newest = (views: ReplicaView[]): KnownState => views.reduce((a, b) => (b.leaderEpoch > a.leaderEpoch ? b : a));
  const hasImage = observer.image.brokers.size > 0;
  const known: KnownState[] = hasImage ? observer.image.partitions() : [...logsByName.values()].map(newest);
  const partitions = known.map((state) => {
    const { topic, partition, leader, leaderEpoch, replicas, isr, elr = [] } = state;
    const logs = logsByName.get(partitionName(state)) ?? [];
    const health = healthOf(state, logs, hasImage ? observer.minIsr(state) : logs[0]!.minIsr, answering);
    const osr = replicas.filter((id) => !isr.includes(id));
    return { topic, partition, leader: leader < 0 ? null : leader, leaderEpoch, replicas, isr, osr, elr, health, logs };
  });
  partitions.sort((a, b) => (a.topic === b.topic ? a.partition - b.partition : a.topic < b.topic ? -1 : 1));
  const unheard = cluster.brokerIds.filter((id) => !answering.has(id));
  const silent = observer.controllerAnswers ? unheard : ["controller" as const, ...unheard];
  return { partitions, silent: silent.filter((node) => cluster.state(node) === "up") };
}

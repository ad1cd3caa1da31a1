import { isHindered, rackOf, type Observer, type Survey } from "@tidemark/cluster";
import type { ClusterEvent, PartitionState, ReplicaView } from "@tidemark/metadata";
import { partitionName } from "@tidemark/protocol";
import { divergedIn } from "./divergence.ts";
import { committedOf, reuse, type Moment, type PartitionMoment, type ReplicaMoment } from "./moment.ts";
import { ReplicaSampler } from "./replica-sampler.ts";

type Heard = Pick<ReplicaView, keyof ReplicaView & keyof PartitionState>;

/**
 * Takes a partition's state from whichever node knows the newest. A broker may have heard of a change that the
 * controller made after it answered the sample, or just before it died.
 */
function newest(state: PartitionState, logs: readonly ReplicaView[]): PartitionState {
  const view = logs.reduce((a, b) => (b.partitionEpoch > a.partitionEpoch ? b : a), state as Heard);
  if (view === state) return state;
  const { leader, leaderEpoch, partitionEpoch, replicas, adding, isr } = view;
  const elr = state.elr.filter((id) => !isr.includes(id));
  return { ...state, leader, leaderEpoch, partitionEpoch, replicas, adding, isr, elr };
}

/** Turns a survey, which holds the nodes' answers, into a `Moment`. Earlier moments fill in for nodes that are away. */
export class Sampler {
  private last: Moment | undefined;
  private readonly replicas: ReplicaSampler;

  constructor(private readonly observer: Observer) {
    this.replicas = new ReplicaSampler(observer);
  }

  note(event: ClusterEvent): void {
    this.replicas.note(event);
  }

  /** Without an `exactTime`, moments are whole milliseconds, and no two share one. */
  take(survey: Survey, { groups, lags }: Pick<Moment, "groups" | "lags">, exactTime?: number): Moment {
    const { cluster, image } = this.observer;
    const partitions = new Map<string, PartitionMoment>();
    for (const { topic, partition, logs } of survey.partitions) {
      const state = image.partition(topic, partition);
      if (state) partitions.set(partitionName(state), this.partition(state, logs, survey.silent));
    }
    this.replicas.endMoment();
    const nodes = ["controller" as const, ...cluster.brokerIds].map((id) => ({
      id,
      state: cluster.state(id),
      fenced: id !== "controller" && (image.brokers.get(id)?.fenced ?? false),
      rack: id === "controller" ? undefined : rackOf(cluster.racks, id),
    }));
    const time = exactTime ?? Math.max(Math.floor(cluster.env.clock.now()), (this.last?.time ?? 0) + 1);
    return (this.last = {
      time,
      nodes: reuse(this.last?.nodes, nodes),
      faults: cluster.faults(),
      partitions,
      groups: reuse(this.last?.groups, groups),
      lags: reuse(this.last?.lags, lags),
    });
  }

  private partition(told: PartitionState, views: readonly ReplicaView[], silent: Survey["silent"]): PartitionMoment {
    const { image, cluster } = this.observer;
    const topicId = image.topics.get(told.topic)!.id;
    const logs = views.filter((view) => view.topicId === topicId);
    const known = this.last?.partitions.get(partitionName(told));
    const before = known?.topicId === topicId ? known : undefined;
    const latest = before && before.state.partitionEpoch > told.partitionEpoch ? before.state : told;
    const state = reuse(before?.state, newest(latest, logs));
    const replicas = state.replicas
      .toSorted((a, b) => a - b)
      .map((broker) => {
        const view = logs.find((log) => log.broker === broker);
        const earlier = before?.replicas.find((replica) => replica.broker === broker);
        return this.replicas.take(
          { ...state, topicId, broker },
          view ?? (silent.includes(broker) ? "silent" : undefined),
          earlier,
        );
      });
    const config = reuse(before?.config, this.observer.config(state.topic));
    const isHeldUp = this.isHeldUp(state, replicas, before);
    const isUnchanged = before?.state === state && before.config === config && before.isHeldUp === isHeldUp;
    if (isUnchanged && replicas.every((one, index) => one === before.replicas[index])) return before;
    const { elrEnabled } = image;
    const committed = committedOf(replicas, before?.committed);
    const isElected = before !== undefined && before.state.leaderEpoch !== state.leaderEpoch;
    const electedAt = isElected ? cluster.env.clock.now() : (before?.electedAt ?? 0);
    return {
      state,
      topicId,
      config,
      elrEnabled,
      minIsr: this.observer.minIsr(state),
      diverged: divergedIn({ state, replicas, config }, this.observer),
      isHeldUp,
      replicas,
      committed,
      electedAt,
    };
  }

  /**
   * A partition is held up if a fault hinders a member of its ISR, or if its high watermark has not moved since the
   * last sample though records were waiting then.
   */
  private isHeldUp({ leader, isr }: PartitionState, replicas: ReplicaMoment[], before?: PartitionMoment): boolean {
    const [now, earlier] = [replicas, before?.replicas].map((all) => all?.find(({ broker }) => broker === leader));
    if (!now?.claim) return false;
    const isImpaired = ({ broker, state }: ReplicaMoment): boolean =>
      isr.includes(broker) && (state === "silent" || isHindered(this.observer.cluster, leader, broker));
    const isStill = earlier?.claim?.highWatermark === now.claim.highWatermark && earlier.leo > now.claim.highWatermark;
    return isStill || replicas.some(isImpaired);
  }
}

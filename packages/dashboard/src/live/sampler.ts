import { isHindered, Observer, rackOf, unlessUnreadable, type PartitionSurvey, type Survey } from "@tidemark/cluster";
import type { ClusterEvent, EventOf, PartitionState, ReplicaView } from "@tidemark/metadata";
import { partitionName, type TopicPartition } from "@tidemark/protocol";
import type { GroupView } from "../model.ts";
import { committedOf, type Moment, type PartitionMoment, type RemovedRun, type ReplicaMoment } from "./moment.ts";

const REMOVALS_KEPT = 3;

const reuse = <T>(before: T | undefined, now: T): T =>
  before !== undefined && JSON.stringify(before) === JSON.stringify(now) ? before : now;

/** Turns surveys into moments. What a node last said, and its files, stand in for one that does not answer. */
export class Sampler {
  private last: Moment | undefined;
  private readonly truncations = new Map<string, EventOf<"log-truncated">[]>();
  private readonly disksTouched = new Set<unknown>();

  constructor(private readonly observer: Observer) {}

  note(event: ClusterEvent): void {
    if (event.kind === "log-truncated") {
      const key = keyOf(event, event.node);
      this.truncations.set(key, [...(this.truncations.get(key) ?? []), event]);
    }
    if (event.kind === "records-dropped") this.disksTouched.add(event.broker);
  }

  /** Without an `exactTime`, moments are whole milliseconds, and no two share one. */
  take(survey: Survey, groups: readonly GroupView[], exactTime?: number): Moment {
    const { cluster, image } = this.observer;
    const partitions = new Map<string, PartitionMoment>();
    for (const surveyed of survey.partitions) {
      const state = image.partition(surveyed.topic, surveyed.partition);
      if (state) partitions.set(partitionName(state), this.partition(state, surveyed, survey.silent));
    }
    this.truncations.clear();
    this.disksTouched.clear();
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
    });
  }

  private partition(
    state: PartitionState,
    { logs, health }: PartitionSurvey,
    silent: Survey["silent"],
  ): PartitionMoment {
    const { image, cluster } = this.observer;
    const topicId = image.topics.get(state.topic)!.id;
    const known = this.last?.partitions.get(partitionName(state));
    const before = known?.topicId === topicId ? known : undefined;
    const replicas = state.replicas
      .toSorted((a, b) => a - b)
      .map((broker) => {
        const earlier = before?.replicas.find((replica) => replica.broker === broker);
        const view = logs.find((log) => log.broker === broker);
        const now = view
          ? this.reported(view, earlier)
          : this.unreported(state, broker, earlier, silent.includes(broker));
        const removed = [...now.removed, ...this.removals(state, now, earlier)].slice(-REMOVALS_KEPT);
        return reuse(earlier, { ...now, removed });
      });
    const config = reuse(before?.config, this.observer.config(state.topic));
    const isHeldUp = this.isHeldUp(state, replicas, before);
    const same = before?.state.partitionEpoch === state.partitionEpoch;
    const isUnchanged = same && before.config === config && before.isHeldUp === isHeldUp && before.health === health;
    if (isUnchanged && replicas.every((one, index) => one === before.replicas[index])) return before;
    const { elrEnabled } = image;
    const committed = committedOf({ state, replicas }, before?.committed);
    const isElected = before !== undefined && before.state.leaderEpoch !== state.leaderEpoch;
    const electedAt = isElected ? cluster.env.clock.now() : (before?.electedAt ?? 0);
    return {
      state: same ? before.state : state,
      topicId,
      config,
      elrEnabled,
      minIsr: this.observer.minIsr(state),
      health,
      isHeldUp,
      replicas,
      committed,
      electedAt,
    };
  }

  /** Either a fault is in the way, or records that were waiting at the last sample are waiting still. */
  private isHeldUp({ leader, isr }: PartitionState, replicas: ReplicaMoment[], before?: PartitionMoment): boolean {
    const [now, earlier] = [replicas, before?.replicas].map((all) => all?.find(({ broker }) => broker === leader));
    if (!now?.claim) return false;
    const isImpaired = ({ broker, state }: ReplicaMoment): boolean =>
      isr.includes(broker) && (state === "silent" || isHindered(this.observer.cluster, leader, broker));
    const isStill = earlier?.claim?.highWatermark === now.claim.highWatermark && earlier.leo > now.claim.highWatermark;
    return isStill || replicas.some(isImpaired);
  }

  private reported(view: ReplicaView, earlier: ReplicaMoment | undefined): ReplicaMoment {
    const { broker, logStartOffset, leo, role, leaderEpoch, highWatermark, lastStableOffset, isr, followers } = view;
    const claim = { role, leaderEpoch, highWatermark, lastStableOffset, isr, followers };
    const epochs = reuse(
      earlier?.epochs,
      view.epochs.map((entry) => ({ ...entry })),
    );
    return {
      broker,
      state: "up",
      sizeBytes: view.sizeBytes,
      logStartOffset,
      leo,
      epochs,
      claim,
      removed: earlier?.removed ?? [],
    };
  }

  private unreported(
    partition: PartitionState,
    broker: number,
    earlier: ReplicaMoment | undefined,
    isSilent: boolean,
  ): ReplicaMoment {
    const process = this.observer.cluster.state(broker);
    const state = isSilent ? "silent" : process;
    if (earlier?.state === state && !this.disksTouched.has(broker)) return earlier;
    const files = unlessUnreadable(() => {
      const replica = this.observer.files(broker, partition);
      return { logStartOffset: replica.logStartOffset, leo: replica.leo() };
    });
    const { epochs = [], removed = [], claim } = earlier ?? {};
    const { logStartOffset = 0, leo = 0 } = files ?? earlier ?? {};
    // A process that has been started again claims nothing until it answers.
    const isNewProcess = earlier?.state === "down" && state !== "down";
    return {
      broker,
      state,
      logStartOffset,
      leo,
      epochs,
      claim: claim && isNewProcess ? { ...claim, role: "follower" } : claim,
      removed,
    };
  }

  private removals(partition: PartitionState, now: ReplicaMoment, earlier: ReplicaMoment | undefined): RemovedRun[] {
    if (earlier === undefined) return [];
    const time = this.observer.cluster.env.clock.now();
    const { epochs } = earlier;
    const cuts = this.truncations.get(keyOf(partition, now.broker));
    if (cuts) return cuts.map((cut) => ({ cause: "truncation", from: cut.to, to: cut.from, epochs, time }));
    const lostFromDisk = now.state === "down" && now.leo < earlier.leo;
    return lostFromDisk ? [{ cause: "disk", from: now.leo, to: earlier.leo, epochs, time }] : [];
  }
}

function keyOf(partition: TopicPartition, broker: ClusterEvent["node"]): string {
  return `${broker}/${partitionName(partition)}`;
}

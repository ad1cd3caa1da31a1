import { isHindered, Observer, rackOf, unlessUnreadable, type ReplicaFiles, type Survey } from "@tidemark/cluster";
import type { ClusterEvent, EventOf, PartitionState, ReplicaView } from "@tidemark/metadata";
import { partitionName, type TopicPartition } from "@tidemark/protocol";
import { epochAt, partingOffset } from "./epochs.ts";
import { differInFiles, shapeInFiles } from "./from-files.ts";
import {
  committedOf,
  isCompacted,
  leaderOf,
  type Moment,
  type PartitionMoment,
  type RemovedRun,
  type ReplicaMoment,
} from "./moment.ts";

const REMOVALS_KEPT = 3;
const COMPARED_BATCHES = 16;

type Heard = Pick<ReplicaView, keyof ReplicaView & keyof PartitionState>;

const reuse = <T>(before: T | undefined, now: T): T =>
  before !== undefined && JSON.stringify(before) === JSON.stringify(now) ? before : now;

/** The controller may have died, or have answered us, before a change that a broker has already heard of. */
function newest(state: PartitionState, logs: readonly ReplicaView[]): PartitionState {
  const view = logs.reduce((a, b) => (b.partitionEpoch > a.partitionEpoch ? b : a), state as Heard);
  if (view === state) return state;
  const { leader, leaderEpoch, partitionEpoch, replicas, adding, isr } = view;
  const elr = state.elr.filter((id) => !isr.includes(id));
  return { ...state, leader, leaderEpoch, partitionEpoch, replicas, adding, isr, elr };
}

/** Turns surveys into moments. What a node last said, and its files, stand in for one that does not answer. */
export class Sampler {
  private last: Moment | undefined;
  private readonly truncations = new Map<string, EventOf<"log-truncated">[]>();
  /** The brokers that have exited, or whose disks were hit, since the last moment. */
  private readonly touched = new Set<unknown>();
  /** By replica, the role that it has taken since the last moment. It may be paused before it can tell us. */
  private readonly roles = new Map<string, EventOf<"became-leader" | "became-follower">>();
  /** By replica, where a power cut has ended its log. Later segments may be left, until its broker recovers. */
  private readonly holes = new Map<string, number>();

  constructor(private readonly observer: Observer) {}

  note(event: ClusterEvent): void {
    if (event.kind === "log-truncated") {
      const key = keyOf(event, event.node);
      this.truncations.set(key, [...(this.truncations.get(key) ?? []), event]);
    }
    if (event.kind === "became-leader" || event.kind === "became-follower") {
      this.roles.set(keyOf(event, event.node), event);
      this.holes.delete(keyOf(event, event.node));
    }
    if (event.kind === "records-dropped") {
      this.touched.add(event.broker);
      const key = keyOf(event, event.broker);
      this.holes.set(key, Math.min(event.from, this.holes.get(key) ?? Infinity));
    }
    if (event.kind === "process-exited") {
      this.touched.add(event.target);
      for (const [key, { node }] of this.roles) if (node === event.target) this.roles.delete(key);
    }
  }

  /** Without an `exactTime`, moments are whole milliseconds, and no two share one. */
  take(survey: Survey, { groups, lags }: Pick<Moment, "groups" | "lags">, exactTime?: number): Moment {
    const { cluster, image } = this.observer;
    const partitions = new Map<string, PartitionMoment>();
    for (const { topic, partition, logs } of survey.partitions) {
      const state = image.partition(topic, partition);
      if (state) partitions.set(partitionName(state), this.partition(state, logs, survey.silent));
    }
    this.truncations.clear();
    this.touched.clear();
    this.roles.clear();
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

  private partition(told: PartitionState, logs: readonly ReplicaView[], silent: Survey["silent"]): PartitionMoment {
    const { image, cluster } = this.observer;
    const topicId = image.topics.get(told.topic)!.id;
    const known = this.last?.partitions.get(partitionName(told));
    const before = known?.topicId === topicId ? known : undefined;
    const state = newest(before && before.state.partitionEpoch > told.partitionEpoch ? before.state : told, logs);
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
    const same = before?.state.partitionEpoch === state.partitionEpoch && before.state.elr.join() === state.elr.join();
    const isUnchanged = same && before.config === config && before.isHeldUp === isHeldUp;
    if (isUnchanged && replicas.every((one, index) => one === before.replicas[index])) return before;
    const { elrEnabled } = image;
    const committed = committedOf(replicas, before?.committed);
    const isElected = before !== undefined && before.state.leaderEpoch !== state.leaderEpoch;
    const electedAt = isElected ? cluster.env.clock.now() : (before?.electedAt ?? 0);
    return {
      state: same ? before.state : state,
      topicId,
      config,
      elrEnabled,
      minIsr: this.observer.minIsr(state),
      diverged: this.diverged({ state, replicas, config }),
      isHeldUp,
      replicas,
      committed,
      electedAt,
    };
  }

  private diverged(partition: Pick<PartitionMoment, "state" | "replicas" | "config">): number[] {
    const { state, replicas } = partition;
    const leader = leaderOf(partition);
    const hasDiverged = (replica: ReplicaMoment): boolean => {
      const { broker, epochs, logStartOffset, leo } = replica;
      // Past the leader's end, a record of its own epoch is only newer than our look at the leader.
      const past = Math.max(leader!.leo, logStartOffset);
      if (past < leo && (epochAt(epochs, past) ?? Infinity) < state.leaderEpoch) return true;
      const parting = partingOffset(replica, leader!);
      if (parting >= Math.min(leo, leader!.leo)) return false;
      // A replica that has copied a compacted log does not know where in a gap an epoch began.
      const files = (id: number): ReplicaFiles => this.observer.files(id, state);
      const differ = (): boolean => differInFiles(files(broker), files(leader!.broker), parting, COMPARED_BATCHES);
      return !isCompacted(partition) || (unlessUnreadable(differ) ?? false);
    };
    return leader ? replicas.filter((one) => one !== leader && hasDiverged(one)).map(({ broker }) => broker) : [];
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
    const { broker, logStartOffset, leo, role, leaderEpoch, highWatermark, lastStableOffset, isr, minIsr, followers } =
      view;
    const claim = { role, leaderEpoch, highWatermark, lastStableOffset, isr, minIsr, followers };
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
    const [key, isTouched] = [keyOf(partition, broker), this.touched.has(broker)];
    const taken = state === "up" ? undefined : this.roles.get(key);
    // One that runs may have changed its files without a word.
    if (earlier?.state === state && !isTouched && !taken && (state === "down" || state === "paused")) return earlier;
    const files = unlessUnreadable(() =>
      shapeInFiles(this.observer.files(broker, partition), earlier, this.holes.get(key)),
    );
    const { logStartOffset = 0, leo = 0, epochs = [] } = files ?? earlier ?? {};
    const shape = { logStartOffset, leo, epochs };
    // A process that has been started again, or that answers and lacks the replica, leads nothing.
    const hasResigned = state === "up" || (state !== "down" && (isTouched || earlier?.state === "down"));
    const claim = taken
      ? claimIn(taken)
      : earlier?.claim && {
          ...earlier.claim,
          role: hasResigned ? ("follower" as const) : earlier.claim.role,
          highWatermark: Math.min(earlier.claim.highWatermark, partingOffset(earlier, shape)),
        };
    return { broker, state, ...shape, claim, removed: earlier?.removed ?? [] };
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

function claimIn(event: EventOf<"became-leader" | "became-follower">): ReplicaMoment["claim"] {
  const { kind, leaderEpoch, highWatermark } = event;
  const role = kind === "became-leader" ? "leader" : "follower";
  return { role, leaderEpoch, highWatermark, lastStableOffset: highWatermark, isr: [], minIsr: 0, followers: [] };
}

function keyOf(partition: TopicPartition, broker: ClusterEvent["node"]): string {
  return `${broker}/${partitionName(partition)}`;
}

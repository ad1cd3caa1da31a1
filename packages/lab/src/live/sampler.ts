import { MetadataImage, partitionName, resolveConfig, topicConfigs } from "@tidemark/protocol";
import type {
  ClusterEvent,
  EventOf,
  PartitionState,
  ReplicaView,
  TopicConfig,
  TopicPartition,
} from "@tidemark/protocol";
import { FaultSwitch, withTimeout } from "@tidemark/runtime";
import type { Cluster } from "../cluster.ts";
import { committedOf, type Moment, type PartitionMoment, type RemovedRun, type ReplicaMoment } from "./moment.ts";
import { replicaFiles, unlessUnreadable } from "./record-store.ts";

/** A node that hangs must not freeze the picture of the others. */
const ANSWER_TIMEOUT_MS = 1000;
const REMOVALS_KEPT = 3;

const reuse = <T>(before: T | undefined, now: T): T =>
  before !== undefined && JSON.stringify(before) === JSON.stringify(now) ? before : now;

/** Asks every node how it stands. What a node last said, and its files, stand in for one that does not answer. */
export class Sampler {
  private metadata = new MetadataImage();
  private last: Moment | undefined;
  private readonly truncations = new Map<string, EventOf<"log-truncated">[]>();
  private disksTouched = false;
  private readonly configs = new Map<string, TopicConfig>();

  constructor(private readonly cluster: Cluster) {}

  note(event: ClusterEvent): void {
    if (event.kind === "log-truncated") {
      const key = keyOf(event, event.node);
      this.truncations.set(key, [...(this.truncations.get(key) ?? []), event]);
    }
    if (event.kind === "action" && ["power-off", "wipe-disk"].includes(event.action)) this.disksTouched = true;
  }

  async sample(): Promise<Moment> {
    const { cluster } = this;
    const ask = <T>(answer: Promise<T | undefined>): Promise<T | undefined> =>
      withTimeout(cluster.env.clock, ANSWER_TIMEOUT_MS, answer, () => new Error("no answer")).catch(() => undefined);
    const [metadata, ...answers] = await Promise.all([
      ask(cluster.metadata()),
      ...cluster.brokerIds.map((id) => ask(cluster.replicas(id))),
    ]);
    if (metadata) this.adopt(metadata);
    const views = new Map(answers.flatMap((all) => all ?? []).map((view) => [keyOf(view, view.broker), view]));
    const answered = new Set(cluster.brokerIds.filter((_, index) => answers[index]));
    const partitions = new Map<string, PartitionMoment>();
    for (const state of this.metadata.partitions()) {
      partitions.set(partitionName(state), this.partition(state, views, answered));
    }
    this.truncations.clear();
    this.disksTouched = false;
    const nodes = ["controller" as const, ...cluster.brokerIds].map((id) => ({
      id,
      state: cluster.state(id),
      fenced: id !== "controller" && (this.metadata.brokers.get(id)?.fenced ?? false),
    }));
    const time = Math.max(Math.floor(cluster.env.clock.now()), (this.last?.time ?? 0) + 1);
    return (this.last = { time, nodes: reuse(this.last?.nodes, nodes), faults: cluster.faults(), partitions });
  }

  private adopt(metadata: MetadataImage): void {
    // The simulator hands out the controller's own image, which goes on changing.
    this.metadata = new MetadataImage().apply(metadata.snapshot());
    this.configs.clear();
    for (const { name, settings } of metadata.topics.values()) {
      this.configs.set(name, resolveConfig(topicConfigs, metadata.cluster.settings, settings));
    }
  }

  private partition(state: PartitionState, views: Map<string, ReplicaView>, answered: Set<number>): PartitionMoment {
    const topicId = this.metadata.topics.get(state.topic)!.id;
    const known = this.last?.partitions.get(partitionName(state));
    const before = known?.topicId === topicId ? known : undefined;
    const replicas = state.replicas
      .toSorted((a, b) => a - b)
      .map((broker) => {
        const earlier = before?.replicas.find((replica) => replica.broker === broker);
        const view = views.get(keyOf(state, broker));
        const now = view ? this.reported(view, earlier) : this.unreported(state, broker, earlier, answered.has(broker));
        const removed = [...now.removed, ...this.removals(state, now, earlier)].slice(-REMOVALS_KEPT);
        return reuse(earlier, { ...now, removed });
      });
    const config = reuse(before?.config, this.configs.get(state.topic)!);
    const isHindered = this.isHindered(state, replicas, before);
    const same = before?.state.partitionEpoch === state.partitionEpoch;
    const isUnchanged = same && before.config === config && before.isHindered === isHindered;
    if (isUnchanged && replicas.every((one, index) => one === before.replicas[index])) return before;
    const { elrEnabled } = this.metadata;
    const committed = committedOf({ state, replicas }, before?.committed);
    const isElected = before !== undefined && before.state.leaderEpoch !== state.leaderEpoch;
    const electedAt = isElected ? this.cluster.env.clock.now() : (before?.electedAt ?? 0);
    return {
      state: same ? before.state : state,
      topicId,
      config,
      elrEnabled,
      isHindered,
      replicas,
      committed,
      electedAt,
    };
  }

  /** Either a fault is in the way, or records that were waiting at the last sample are waiting still. */
  private isHindered({ leader, isr }: PartitionState, replicas: ReplicaMoment[], before?: PartitionMoment): boolean {
    const [now, earlier] = [replicas, before?.replicas].map((all) => all?.find(({ broker }) => broker === leader));
    if (!now?.claim) return false;
    const faults = this.cluster.faults();
    const links = new FaultSwitch(leader, faults);
    const isImpaired = ({ broker, state }: ReplicaMoment): boolean =>
      state !== "up" ||
      links.isCut(broker) ||
      links.delayMs(broker) + new FaultSwitch(broker, faults).diskDelayMs() > 0;
    const isStill = earlier?.claim?.highWatermark === now.claim.highWatermark && earlier.leo > now.claim.highWatermark;
    return isStill || replicas.some((replica) => isr.includes(replica.broker) && isImpaired(replica));
  }

  private reported(view: ReplicaView, earlier: ReplicaMoment | undefined): ReplicaMoment {
    const { broker, logStartOffset, leo, role, leaderEpoch, highWatermark, isr, followers } = view;
    const claim = { role, leaderEpoch, highWatermark, isr, followers };
    const epochs = reuse(
      earlier?.epochs,
      view.epochs.map((entry) => ({ ...entry })),
    );
    return { broker, state: "up", logStartOffset, leo, epochs, claim, removed: earlier?.removed ?? [] };
  }

  private unreported(
    partition: PartitionState,
    broker: number,
    earlier: ReplicaMoment | undefined,
    answered: boolean,
  ): ReplicaMoment {
    const process = this.cluster.state(broker);
    const state = process === "up" && !answered ? "silent" : process;
    if (earlier?.state === state && !this.disksTouched) return earlier;
    const files = unlessUnreadable(() => {
      const replica = replicaFiles(this.cluster, partition, broker);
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
    const time = this.cluster.env.clock.now();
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

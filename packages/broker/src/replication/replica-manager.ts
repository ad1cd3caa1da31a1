import { NO_LEADER, resolveConfig, topicConfigs } from "@tidemark/metadata";
import type { PartitionState, Settings, TopicConfig, TopicImage } from "@tidemark/metadata";
import { ErrorCode } from "@tidemark/protocol";
import { every, type Timer } from "@tidemark/runtime";
import { NO_EPOCH } from "../log/leader-epoch-cache.ts";
import type { LogFolder } from "../log/log-folder.ts";
import { refused, type Refused } from "../refused.ts";
import type { Follower } from "./follower.ts";
import { shortestLagLimit } from "./isr.ts";
import type { Leader } from "./leader.ts";
import { Partition } from "./partition.ts";
import { ReplicaFetcher, type FetcherContext } from "./replica-fetcher.ts";
import type { ReplicaContext } from "./replica.ts";
import { topicDefaults } from "./topic-defaults.ts";

/** Keeps this broker's replicas in step with the metadata: it opens and deletes them, and gives them their roles. */
export class ReplicaManager {
  private readonly topics = new Map<string, Map<number, Partition>>();
  private readonly fetchers = new Map<number, ReplicaFetcher>();
  private leaders: Leader[] = [];
  private lagCheck: { readonly limitMs: number; readonly timer: Timer } | undefined;

  constructor(
    private readonly context: ReplicaContext & FetcherContext,
    private readonly folder: LogFolder,
    private readonly settings: Settings,
  ) {}

  all(): Partition[] {
    const all: Partition[] = [];
    for (const partitions of this.topics.values()) for (const partition of partitions.values()) all.push(partition);
    return all;
  }

  get(topic: string, partition: number): Partition | undefined {
    return this.topics.get(topic)?.get(partition);
  }

  /**
   * Returns this broker's role as the partition's leader, or else the error that sends the client to look elsewhere.
   */
  leaderOf(topic: string, index: number, currentLeaderEpoch = NO_EPOCH): Leader | Refused {
    const role = this.get(topic, index)?.role;
    if (role === undefined) {
      const exists = this.context.metadata.partition(topic, index) !== undefined;
      return refused(exists ? ErrorCode.NOT_LEADER_OR_FOLLOWER : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION);
    }
    if (currentLeaderEpoch !== NO_EPOCH && currentLeaderEpoch !== role.epoch) {
      return refused(currentLeaderEpoch < role.epoch ? ErrorCode.FENCED_LEADER_EPOCH : ErrorCode.UNKNOWN_LEADER_EPOCH);
    }
    return role.kind === "leader" ? role : refused(ErrorCode.NOT_LEADER_OR_FOLLOWER);
  }

  /** Call this after each change of metadata. */
  reconcile(): void {
    const { metadata, id } = this.context;
    for (const partition of this.all()) {
      const topic = metadata.topics.get(partition.id.topic);
      const kept = topic?.id === partition.topicId && topic.partitions[partition.id.partition]?.replicas.includes(id);
      if (!kept) this.delete(partition);
    }
    const defaults = topicDefaults(metadata, this.settings);
    for (const topic of metadata.topics.values()) {
      const config = resolveConfig(topicConfigs, defaults, topic.settings);
      for (const state of topic.partitions) {
        if (!state.replicas.includes(id)) continue;
        (this.get(topic.name, state.partition) ?? this.open(topic, state, config)).update(state, config);
      }
    }
    this.assignFetchers();
    this.watchLag();
  }

  async close(): Promise<void> {
    this.lagCheck?.timer.cancel();
    for (const fetcher of this.fetchers.values()) fetcher.stop();
    for (const partition of this.all()) partition.close();
    await this.folder.closeLogs();
  }

  private open(topic: TopicImage, state: PartitionState, config: TopicConfig): Partition {
    const partition = new Partition(this.context, topic.id, this.folder.openLog(state, topic.id, config), state);
    this.topics.set(topic.name, (this.topics.get(topic.name) ?? new Map()).set(state.partition, partition));
    return partition;
  }

  private delete(partition: Partition): void {
    const { topic, partition: index } = partition.id;
    partition.close();
    this.folder.deleteLog(partition.id);
    this.topics.get(topic)!.delete(index);
    if (this.topics.get(topic)!.size === 0) this.topics.delete(topic);
  }

  /** Keeps one fetcher for each broker that leads a partition which this broker follows. */
  private assignFetchers(): void {
    const byLeader = new Map<number, Follower[]>();
    for (const { role } of this.all()) {
      if (role?.kind !== "follower" || role.leader === NO_LEADER) continue;
      if (!byLeader.has(role.leader)) byLeader.set(role.leader, []);
      byLeader.get(role.leader)!.push(role);
    }
    for (const [leader, fetcher] of this.fetchers) {
      if (byLeader.has(leader)) continue;
      fetcher.stop();
      this.fetchers.delete(leader);
    }
    for (const [leader, followers] of byLeader) {
      if (!this.fetchers.has(leader)) this.fetchers.set(leader, new ReplicaFetcher(this.context, leader));
      this.fetchers.get(leader)!.follow(followers);
    }
  }

  /**
   * Checks for lagging followers twice per lag limit, as Kafka does. A follower therefore leaves the ISR after 1 to 1.5
   * times its topic's limit.
   */
  private watchLag(): void {
    this.leaders = this.all().flatMap(({ role }) => (role?.kind === "leader" ? role : []));
    const limitMs = shortestLagLimit(this.leaders);
    if (limitMs === Infinity || limitMs === this.lagCheck?.limitMs) return;
    this.lagCheck?.timer.cancel();
    const timer = every(this.context.env.clock, limitMs / 2, () => {
      for (const { isr } of this.leaders) isr.maybeShrink();
    });
    this.lagCheck = { limitMs, timer };
  }
}

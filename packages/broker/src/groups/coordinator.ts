import type { OffsetsPartitionView } from "@tidemark/metadata";
import { ErrorCode, OFFSETS_TOPIC } from "@tidemark/protocol";
import { background, every, type Timer } from "@tidemark/runtime";
import type { ControllerChannel } from "../controller-channel.ts";
import { LedPartitions } from "../coordinator/led-partitions.ts";
import { refused, type Refused } from "../refused.ts";
import type { Leader } from "../replication/leader.ts";
import type { ReplicaManager } from "../replication/replica-manager.ts";
import type { ClassicGroup } from "./classic/classic-group.ts";
import { Subscriptions } from "./consumer/subscriptions.ts";
import { offsetsPartitionView } from "./group-view.ts";
import { OffsetsPartition, type Group, type OffsetsContext } from "./offsets-partition.ts";

/** Coordinates the groups whose partition of __consumer_offsets this broker leads. */
export class GroupCoordinator {
  readonly subscriptions: Subscriptions;
  private readonly partitions: LedPartitions<OffsetsPartition>;
  private topicIds = new Map<string, string>();
  private expiry: Timer | undefined;

  constructor(
    private readonly context: OffsetsContext & {
      readonly replicas: ReplicaManager;
      readonly controller: ControllerChannel;
    },
  ) {
    this.subscriptions = new Subscriptions(context.metadata);
    this.partitions = new LedPartitions(context, OFFSETS_TOPIC, (leader) => this.load(leader));
  }

  /** The partition of __consumer_offsets that holds a group, if this broker leads it. */
  partitionOf(groupId: string): OffsetsPartition | Refused {
    return this.partitions.of(groupId);
  }

  /** The group that a member's request names. */
  groupOfMember(groupId: string): Group | Refused {
    const home = groupId === "" ? refused(ErrorCode.INVALID_GROUP_ID) : this.partitionOf(groupId);
    return home.kind === "refused" ? home : (home.group(groupId) ?? refused(ErrorCode.UNKNOWN_MEMBER_ID));
  }

  classicGroupOfMember(groupId: string): ClassicGroup | Refused {
    const group = this.groupOfMember(groupId);
    return group.kind === "consumer" ? refused(ErrorCode.UNKNOWN_MEMBER_ID) : group;
  }

  groups(): Group[] {
    return this.partitions.all().flatMap((partition) => partition.groups());
  }

  views(): OffsetsPartitionView[] {
    return this.partitions.all().map((partition) => offsetsPartitionView(partition, this.context.metadata));
  }

  /** Call this after each change of metadata, once the replicas have taken their roles. */
  reconcile(): void {
    const { topics } = this.context.metadata;
    this.partitions.reconcile();
    this.upgradeOffsetsTopic();
    const anyDeleted = [...this.topicIds].some(([name, id]) => topics.get(name)?.id !== id);
    if (anyDeleted) for (const partition of this.partitions.all()) partition.matchTopics();
    this.topicIds = new Map([...topics.values()].map(({ name, id }) => [name, id]));
  }

  close(): void {
    this.expiry?.cancel();
    this.partitions.close();
  }

  /**
   * In data of format 1, __consumer_offsets has no `cleanup.policy`. The leader of its first partition asks the
   * controller to make it compacted, and asks again at each change of metadata until that has happened.
   */
  private upgradeOffsetsTopic(): void {
    const { env, metadata, replicas, controller } = this.context;
    if (replicas.leaderOf(OFFSETS_TOPIC, 0).kind !== "leader") return;
    if (metadata.topics.get(OFFSETS_TOPIC)!.settings["cleanup.policy"] !== undefined) return;
    background(
      env,
      controller.call("alter-topic-config", { name: OFFSETS_TOPIC, changes: { "cleanup.policy": "compact" } }),
    );
  }

  private load(leader: Leader): OffsetsPartition {
    const { env, config, emit } = this.context;
    const partition = new OffsetsPartition(this.context, this.subscriptions, leader);
    partition.matchTopics();
    for (const group of partition.groups()) {
      const { id, members } = group.kind === "classic" ? group : group.written;
      const generation = group.kind === "classic" ? group.generation : group.written.epoch;
      emit({ kind: "group-loaded", group: id, generation, members: members.size, commits: partition.offsets(id).size });
    }
    this.expiry ??= every(env.clock, config["offsets.retention.check.interval.ms"], () => {
      const cutoff = env.clock.now() - config["offsets.retention.minutes"] * 60_000;
      for (const each of this.partitions.all()) each.expire(cutoff);
    });
    return partition;
  }
}

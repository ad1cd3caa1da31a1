import { ErrorCode, OFFSETS_TOPIC, offsetsPartitionOf } from "@tidemark/protocol";
import type { BrokerConfig, Emit, MetadataImage } from "@tidemark/protocol";
import { every, type Environment, type Timer } from "@tidemark/runtime";
import type { Leader } from "../replication/leader.ts";
import type { ReplicaManager } from "../replication/replica-manager.ts";
import type { Group } from "./group.ts";
import { OffsetsLog } from "./offsets-log.ts";
import { Shard } from "./shard.ts";

interface CoordinatorContext {
  readonly env: Environment;
  readonly config: BrokerConfig;
  readonly emit: Emit;
  readonly metadata: MetadataImage;
  readonly replicas: ReplicaManager;
}

/**
 * Coordinates the groups whose partition of __consumer_offsets this broker leads. There is no election of its own:
 * a group fails over with that partition, and keeps the commits that the new leader's log holds.
 */
export class GroupCoordinator {
  /** Undefined where the log is damaged. */
  private readonly shards = new Map<Leader, Shard | undefined>();
  private topicIds = new Map<string, string>();
  private expiry: Timer | undefined;

  constructor(private readonly context: CoordinatorContext) {}

  /** Where a group is kept, or the error code that sends the client to find its coordinator again. */
  shardOf(groupId: string): Shard | number {
    const topic = this.context.metadata.topics.get(OFFSETS_TOPIC);
    if (!topic) return ErrorCode.NOT_COORDINATOR;
    const leader = this.context.replicas.leaderOf(OFFSETS_TOPIC, offsetsPartitionOf(groupId, topic.partitions.length));
    if (typeof leader === "number") return ErrorCode.NOT_COORDINATOR;
    return this.shards.get(leader) ?? ErrorCode.COORDINATOR_NOT_AVAILABLE;
  }

  /** The group that a member's request names, or the error code for that member. */
  groupOfMember(groupId: string): Group | number {
    const shard = groupId === "" ? ErrorCode.INVALID_GROUP_ID : this.shardOf(groupId);
    return typeof shard === "number" ? shard : (shard.group(groupId) ?? ErrorCode.UNKNOWN_MEMBER_ID);
  }

  groups(): Group[] {
    return [...this.shards.values()].flatMap((shard) => shard?.groups() ?? []);
  }

  /** Call after each change of metadata, once the replicas have taken their roles. */
  reconcile(): void {
    const { metadata, replicas } = this.context;
    for (const [leader, shard] of this.shards) {
      if (leader.partition.role === leader) continue;
      shard?.close();
      this.shards.delete(leader);
    }
    const deleted = new Set(
      [...this.topicIds].filter(([name, id]) => metadata.topics.get(name)?.id !== id).map(([name]) => name),
    );
    if (deleted.size > 0) for (const shard of this.shards.values()) shard?.forgetTopics((name) => deleted.has(name));
    this.topicIds = new Map([...metadata.topics.values()].map(({ name, id }) => [name, id]));

    for (const { partition } of metadata.topics.get(OFFSETS_TOPIC)?.partitions ?? []) {
      const leader = replicas.leaderOf(OFFSETS_TOPIC, partition);
      if (typeof leader !== "number" && !this.shards.has(leader)) this.shards.set(leader, this.load(leader));
    }
  }

  close(): void {
    this.expiry?.cancel();
    for (const shard of this.shards.values()) shard?.close();
    this.shards.clear();
  }

  private load(leader: Leader): Shard | undefined {
    const { env, config, emit, metadata } = this.context;
    const log = new OffsetsLog(leader, config["offsets.commit.timeout.ms"]);
    const records = log.load();
    if (!records) return undefined;
    const shard = new Shard({ env, config, emit }, log, records);
    shard.forgetTopics((name) => !metadata.topics.has(name));
    for (const { id, generation, members } of shard.groups()) {
      emit({ kind: "group-loaded", group: id, generation, members: members.size, commits: shard.offsets(id).size });
    }
    this.expiry ??= every(env.clock, config["offsets.retention.check.interval.ms"], () => {
      const cutoff = env.clock.now() - config["offsets.retention.minutes"] * 60_000;
      for (const each of this.shards.values()) each?.expire(cutoff);
    });
    return shard;
  }
}

import type { MetadataImage } from "@tidemark/metadata";
import { ErrorCode, offsetsPartitionOf } from "@tidemark/protocol";
import { DamagedLogError } from "../log/segment.ts";
import { refused, type Refused } from "../refused.ts";
import type { Leader } from "../replication/leader.ts";
import type { ReplicaManager } from "../replication/replica-manager.ts";

/**
 * What a coordinator has loaded from each partition of its topic that this broker leads. Coordinators have no election
 * of their own: a group or a transactional id fails over with its partition, and keeps whatever the new leader's log
 * holds.
 */
export class LedPartitions<Loaded extends { close(): void }> {
  /** The value is undefined for a partition whose log is damaged. */
  private readonly loaded = new Map<Leader, Loaded | undefined>();

  constructor(
    private readonly context: { readonly metadata: MetadataImage; readonly replicas: ReplicaManager },
    private readonly topic: string,
    private readonly load: (leader: Leader) => Loaded,
  ) {}

  all(): Loaded[] {
    return [...this.loaded.values()].filter((each) => each !== undefined);
  }

  /** The partition that `key` hashes to, or the refusal that sends the client to find its coordinator again. */
  of(key: string): Loaded | Refused {
    const topic = this.context.metadata.topics.get(this.topic);
    const leader =
      topic && this.context.replicas.leaderOf(this.topic, offsetsPartitionOf(key, topic.partitions.length));
    if (leader?.kind !== "leader") return refused(ErrorCode.NOT_COORDINATOR);
    return this.loaded.get(leader) ?? refused(ErrorCode.COORDINATOR_NOT_AVAILABLE);
  }

  /** Call this after each change of metadata, once the replicas have taken their roles. */
  reconcile(): void {
    const { metadata, replicas } = this.context;
    for (const [leader, loaded] of this.loaded) {
      if (leader.isCurrent) continue;
      loaded?.close();
      this.loaded.delete(leader);
    }
    for (const { partition } of metadata.topics.get(this.topic)?.partitions ?? []) {
      const leader = replicas.leaderOf(this.topic, partition);
      if (leader.kind === "leader" && !this.loaded.has(leader)) this.loaded.set(leader, this.tryLoad(leader));
    }
  }

  close(): void {
    for (const loaded of this.all()) loaded.close();
    this.loaded.clear();
  }

  private tryLoad(leader: Leader): Loaded | undefined {
    try {
      return this.load(leader);
    } catch (error) {
      if (error instanceof DamagedLogError) return undefined;
      throw error;
    }
  }
}

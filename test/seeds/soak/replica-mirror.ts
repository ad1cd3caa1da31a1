import type { Broker } from "@tidemark/broker";
import { offsetFileName, offsetsOfFiles, partitionName, SEGMENT_SUFFIX, SegmentScanner } from "@tidemark/protocol";
import type { BatchPosition, ScannedBatch, TopicPartition } from "@tidemark/protocol";
import type { Disk } from "@tidemark/runtime";
import type { FolderActivity, SimulatedCluster } from "@tidemark/simulator";

/** The batches in one replica's files. It reads the disk, so it is right even about a broker that is dead or wrong. */
export class ReplicaMirror {
  batches: ScannedBatch[] = [];
  startOffset = 0;
  /**
   * How far the replica is known to match the history: as a count of its batches, of the history's, and as an offset.
   */
  verified = { own: 0, committed: 0, offset: 0 };
  /** Set while the broker runs and has the replica open. */
  replica: ReturnType<Broker["replicas"]["get"]>;
  /** The replica, for the one step in which its broker died. The broker may have committed earlier in that step. */
  justDied: ReplicaMirror["replica"];
  private readonly disk: Disk;
  private readonly dir: string;
  private readonly activity: FolderActivity;
  private readonly seen = { changes: -1, removals: -1, metadataVersion: -1 };
  /** Where reading goes on. Undefined while the folder is missing, or belongs to another topic of this name. */
  private next: { segment: number; offset: number; position: number } | undefined;

  constructor(
    cluster: SimulatedCluster,
    readonly broker: number,
    private readonly id: TopicPartition,
    private readonly topicId: string,
  ) {
    const { disk, dir } = cluster.dataFolder(broker);
    this.disk = disk;
    this.dir = `${dir}/${partitionName(id)}`;
    this.activity = cluster.disk(broker).watch(this.dir);
  }

  get endOffset(): number {
    return this.next?.offset ?? 0;
  }

  /** Runs after every step of a simulation, so it does next to nothing unless something has changed. */
  refresh(running: Broker | undefined): void {
    this.justDied = running ? undefined : this.replica;
    const metadataVersion = running?.metadata.version ?? -1;
    if (metadataVersion !== this.seen.metadataVersion) {
      this.seen.metadataVersion = metadataVersion;
      const replica = running?.replicas.get(this.id.topic, this.id.partition);
      this.replica = replica?.topicId === this.topicId ? replica : undefined;
    }
    if (this.activity.changes === this.seen.changes) return;
    if (this.activity.removals !== this.seen.removals || this.next === undefined) this.startOver();
    this.seen.changes = this.activity.changes;
    this.seen.removals = this.activity.removals;
    this.readOn();
  }

  private startOver(): void {
    const names = this.disk.list(this.dir);
    const [first] = names.includes(`${this.topicId}.topic-id`) ? offsetsOfFiles(names, SEGMENT_SUFFIX) : [];
    this.batches = [];
    this.startOffset = first ?? 0;
    this.verified = { own: 0, committed: 0, offset: 0 };
    this.next = first === undefined ? undefined : { segment: first, offset: first, position: 0 };
  }

  private readOn(): void {
    if (this.next === undefined) return;
    // A segment is named for the offset at which the one before it ends.
    for (let { segment } = this.next; ; segment = this.next.offset) {
      const file = this.disk.open(`${this.dir}/${offsetFileName(segment, SEGMENT_SUFFIX)}`);
      const from: BatchPosition = segment === this.next.segment ? this.next : { offset: segment, position: 0 };
      for (const batch of new SegmentScanner(file, from)) {
        this.batches.push(batch);
        this.next = { segment, offset: batch.header.lastOffset + 1, position: batch.position + batch.header.size };
      }
      if (this.next.offset === segment) return;
    }
  }
}

import { ReplicaFiles, replicaSource, takeDiscards, unlessUnreadable, watchDiscards } from "@tidemark/cluster";
import type { Cluster, Discard } from "@tidemark/cluster";
import { GroupReads, PartitionHistory, auditTopic } from "@tidemark/ledger";
import type {
  DeletedTopic,
  TopicEvidence,
  ReplicaHistory,
  AuditResult,
  SurvivingLog,
  AuditedWriter,
} from "@tidemark/ledger";
import type { ClusterEvent, ReplicaView } from "@tidemark/metadata";
import { BatchAttribute } from "@tidemark/protocol";

/** Decompressing a batch takes about this many times as long as checking it. */
const COMPRESSED_COST = 10;

/**
 * The ledger of one writer in one topic, for drills and for the live view. It gathers the evidence: what the replicas'
 * files hold, and what they have discarded. `@tidemark/ledger` does the judging.
 */
export class TopicLedger {
  /** What the drill's consumer group has read of the topic. Undefined until `addGroup` is called. */
  groupReads: GroupReads | undefined;
  /** The partitions of the topic's present life. A life lasts from the topic's creation to its deletion. */
  private readonly partitions = new Map<number, { history: PartitionHistory; surviving?: SurvivingLog }>();
  /** The earlier lives, the oldest first. */
  private readonly deleted: DeletedTopic[] = [];
  private readonly watches: (() => void)[];

  constructor(
    private readonly cluster: Cluster,
    readonly topic: string,
    private readonly writer: AuditedWriter,
  ) {
    this.watches = cluster.brokerIds.map((broker) => watchDiscards(replicaSource(cluster, broker), topic));
  }

  /** Call this before the first write to a partition. Records that the partition already holds are not read. */
  open(partition: number): void {
    if (this.partitions.has(partition)) return;
    const history = new PartitionHistory(this.writer);
    for (const broker of this.cluster.brokerIds) history.replica(broker, this.files(broker, partition).leo());
    this.partitions.set(partition, { history });
  }

  /** Adds what the brokers have truncated or deleted to the history, and frees its disk space. Returns the reasons. */
  takeDiscards(): Set<Discard["how"]> {
    const reasons = new Set<Discard["how"]>();
    for (const broker of this.cluster.brokerIds) {
      takeDiscards(replicaSource(this.cluster, broker), this.topic, (discard, batches) => {
        this.partitions.get(discard.partition)?.history.discard(broker, discard, batches);
        reasons.add(discard.how);
      });
    }
    return reasons;
  }

  /**
   * Reads what is new in the replicas' files, up to about `maxBytes` of each. Returns false if a broker changed the
   * files meanwhile, in which case the caller should read again.
   */
  read(maxBytes = Infinity): boolean {
    const succeeded = unlessUnreadable(() => {
      // The cleaner may be in the middle of swapping its files.
      if (this.takeDiscards().has("compaction")) return false;
      for (const [partition, { history }] of this.partitions) {
        for (const [broker, replica] of history.replicas) {
          readReplica(history, replica, this.files(broker, partition), maxBytes);
        }
      }
      return this.takeDiscards().size === 0;
    });
    return succeeded ?? false;
  }

  /**
   * Records are judged against this leader's log from now on. If that log has not yet been read up to `leo`, the log
   * from the previous call stays in use. Writes that were answered after `answeredBy` are not yet judged.
   */
  follow(
    partition: number,
    leader: Pick<ReplicaView, "broker" | "logStartOffset" | "leo">,
    answeredBy = Infinity,
  ): void {
    const entry = this.partitions.get(partition);
    if (entry === undefined) return;
    const replica = entry.history.replica(leader.broker);
    const logStartOffset = Math.max(leader.logStartOffset, replica.startOffset);
    const end = Math.max(replica.readTo, logStartOffset);
    if (end < leader.leo) return;
    const lineage = entry.history.lineage(replica.versions().at(-1)!, end);
    entry.surviving = { ...lineage, broker: leader.broker, logStartOffset, held: [...replica.held], answeredBy };
  }

  /** Forgets every log given to `follow`, so that no partition is judged against an outdated log. */
  unfollow(): void {
    for (const entry of this.partitions.values()) entry.surviving = undefined;
  }

  /**
   * Ends the topic's present life and begins the next. Call this once no broker has the deleted topic's files. The
   * records of the life that ends stay judged against the logs that were last followed.
   */
  topicDeleted(deletedAt: number): void {
    const partitions = new Map(this.partitions);
    this.deleted.push({ partitions, deletedAt });
    this.groupReads?.topicDeleted(deletedAt);
    this.partitions.clear();
    this.takeDiscards();
    for (const partition of partitions.keys()) this.open(partition);
  }

  /** Starts a record of what a consumer group reads. The group begins in the topic's present life. */
  addGroup(id: string): GroupReads {
    return (this.groupReads = new GroupReads(id, () => this.deleted.length));
  }

  isJudged(partition: number): boolean {
    return this.partitions.get(partition)?.surviving !== undefined;
  }

  evidence(events: readonly ClusterEvent[], more: Pick<TopicEvidence, "diverged" | "group"> = {}): TopicEvidence {
    const own = events.filter((event) => "topic" in event && event.topic === this.topic);
    return { ...more, partitions: this.partitions, deleted: this.deleted, events: own };
  }

  result(...given: Parameters<TopicLedger["evidence"]>): AuditResult {
    return auditTopic(this.writer, this.evidence(...given));
  }

  close(): void {
    for (const stop of this.watches.splice(0)) stop();
  }

  private files(broker: number, partition: number): ReplicaFiles {
    return new ReplicaFiles(replicaSource(this.cluster, broker), { topic: this.topic, partition });
  }
}

function readReplica(history: PartitionHistory, replica: ReplicaHistory, files: ReplicaFiles, maxBytes: number): void {
  // A broker announces a truncation before it cuts the file, so the last read may have taken in batches that are now
  // gone. Go back until the history's last batch is one that the file still has.
  for (let last; (last = replica.held.at(-1)) && last.to > files.logStartOffset; replica.rewind(last.from)) {
    const header = files.batchAt(last.to - 1)?.header;
    if (header?.leaderEpoch === last.epoch && header.lastOffset === last.to - 1) break;
  }
  let budget = maxBytes;
  for (const batch of files.batches(replica.readTo)) {
    if (budget <= 0) return;
    replica.append(history.decode(batch));
    budget -= batch.bytes.length * (batch.header.attributes & BatchAttribute.codec ? COMPRESSED_COST : 1);
  }
}

import type { TopicConfig } from "@tidemark/metadata";
import { decodeRecords, isTransactional, readMarker, type ScannedBatch, type StoredRecord } from "@tidemark/protocol";
import type { Clock } from "@tidemark/runtime";

const keyOf = ({ key }: StoredRecord): string | undefined => key?.toString("latin1");

/** Everything that has ever been below a high watermark in one partition, and what of it a replica may give up. */
export class History {
  readonly batches: ScannedBatch[] = [];
  /** The committed records, each at the index of its offset. */
  readonly records: StoredRecord[] = [];
  /** The furthest that anyone has asked DeleteRecords to go. */
  deletedBelow = 0;
  /**
   * The furthest that any replica's log start has got. A leader forgets the epochs below its start, as Kafka's does, so
   * it cannot tell a follower that their records differ there. Replicas are not compared below this.
   */
  startOffset = 0;
  private readonly lastOfKey = new Map<string | undefined, StoredRecord>();
  /** The records of open transactions, by producer id. They replace nothing until they are committed. */
  private readonly open = new Map<number, StoredRecord[]>();
  /**
   * Compaction must keep the records of open transactions, and markers, whose `delete.retention.ms` no trial reaches.
   */
  private readonly kept = new Set<StoredRecord>();

  constructor(
    readonly name: string,
    private readonly config: TopicConfig,
    private readonly clock: Clock,
  ) {}

  get endOffset(): number {
    return this.records.length;
  }

  add(batch: ScannedBatch): void {
    const { bytes, header } = batch;
    const records = decodeRecords(bytes, header);
    this.batches.push(batch);
    this.records.push(...records);
    if (!isTransactional(header)) return this.noteLatest(records);

    for (const record of records) this.kept.add(record);
    const earlier = this.open.get(header.producerId) ?? [];
    const marker = readMarker(bytes, header);
    this.open.set(header.producerId, marker ? [] : [...earlier, ...records]);
    if (marker) for (const record of earlier) this.kept.delete(record);
    if (marker?.type === "commit") this.noteLatest(earlier);
  }

  /** Whether a log may lack this record, given that it starts at `logStart`. Retention takes only from the front. */
  mayLack(offset: number, logStart: number): boolean {
    const record = this.records[offset]!;
    return (offset < logStart && this.isExpired(record)) || this.isObsolete(record);
  }

  private noteLatest(records: readonly StoredRecord[]): void {
    for (const record of records) {
      if (record.offset > (this.lastOfKey.get(keyOf(record))?.offset ?? -1)) this.lastOfKey.set(keyOf(record), record);
    }
  }

  private isExpired({ offset, timestamp }: StoredRecord): boolean {
    const { "cleanup.policy": policy, "retention.ms": maxAge, "retention.bytes": maxBytes } = this.config;
    if (!policy.includes("delete")) return false;
    // A log's size counts records that may never be committed, so by size any committed record may go.
    return offset < this.deletedBelow || maxBytes >= 0 || (maxAge >= 0 && this.clock.now() - timestamp > maxAge);
  }

  private isObsolete(record: StoredRecord): boolean {
    const { "cleanup.policy": policy, "delete.retention.ms": tombstoneMs } = this.config;
    if (!policy.includes("compact") || this.kept.has(record)) return false;
    if (this.lastOfKey.get(keyOf(record)) !== record) return true;
    return record.value === null && this.clock.now() - record.timestamp >= tombstoneMs;
  }
}

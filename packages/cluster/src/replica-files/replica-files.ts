import { join } from "node:path";
import { readChecked, SNAPSHOT_SUFFIX, TOPIC_ID_SUFFIX, type Snapshot } from "@tidemark/broker";
import { offsetFileName, offsetsOfFiles, partitionName, readBatchHeader } from "@tidemark/protocol";
import { BATCH_HEADER_BYTES, SEGMENT_SUFFIX, SegmentScanner } from "@tidemark/protocol";
import { DamagedIndexError, INDEX_SUFFIX, SparseIndex } from "@tidemark/protocol";
import type { BatchPosition, ScannedBatch, SegmentDamage, TopicPartition } from "@tidemark/protocol";
import type { Disk, DiskFile } from "@tidemark/runtime";

const READ_AHEAD_BYTES = 64 << 10;

/** A broker's data folder. */
export interface ReplicaSource {
  readonly broker: number;
  readonly disk: Disk;
  readonly dir: string;
}

/**
 * Reads one replica straight from its files. This works whether or not the broker runs, and whatever the broker says.
 */
export class ReplicaFiles {
  readonly broker: number;
  /** This is set once a read has met a torn or corrupt batch. */
  damage: (SegmentDamage & { readonly file: string }) | undefined;
  private readonly disk: Disk;
  private readonly folder: string;
  private readonly baseOffsets: number[];

  constructor({ broker, disk, dir }: ReplicaSource, partition: TopicPartition) {
    this.broker = broker;
    this.disk = disk;
    this.folder = join(dir, partitionName(partition));
    this.baseOffsets = offsetsOfFiles(disk.list(this.folder), SEGMENT_SUFFIX);
  }

  get logStartOffset(): number {
    return this.baseOffsets[0] ?? 0;
  }

  /** True if the files were left by an earlier topic of the same name. */
  areOfAnotherTopic(topicId: string): boolean {
    return this.disk
      .list(this.folder)
      .some((name) => name.endsWith(TOPIC_ID_SUFFIX) && name !== topicId + TOPIC_ID_SUFFIX);
  }

  /** The log end offset. Only the batches past the last index entry are read to find it. */
  leo(): number {
    const last = this.baseOffsets.at(-1) ?? 0;
    let end: number | undefined;
    for (const { header } of this.segmentBatches(last, Infinity)) end = header.lastOffset + 1;
    return end ?? this.damage?.offset ?? last;
  }

  /** The broker's last intact snapshot of the records before `offset`. */
  snapshotUpTo(offset: number): Snapshot | undefined {
    const end = offsetsOfFiles(this.disk.list(this.folder), SNAPSHOT_SUFFIX).findLast((one) => one <= offset);
    if (end === undefined) return undefined;
    const path = join(this.folder, offsetFileName(end, SNAPSHOT_SUFFIX));
    return readChecked<Snapshot>(this.disk, path) ?? this.snapshotUpTo(end - 1);
  }

  /** The batch that holds `offset`, or else the first one after it. */
  batchAt(offset: number): ScannedBatch | undefined {
    const [batch] = this.batches(offset);
    return batch;
  }

  /** The batches in order, beginning with the one that holds `from`. */
  *batches(from = 0): Generator<ScannedBatch> {
    const first = this.baseOffsets.findLastIndex((baseOffset) => baseOffset <= from);
    let next = from;
    for (const baseOffset of this.baseOffsets.slice(Math.max(first, 0))) {
      // A broker that died while compacting may have left segments behind that an earlier one now covers.
      if (next > from && baseOffset < next) continue;
      for (const batch of this.segmentBatches(baseOffset, from)) {
        if (batch.header.lastOffset < from) continue;
        next = batch.header.lastOffset + 1;
        yield batch;
      }
    }
  }

  private *segmentBatches(baseOffset: number, from: number): Generator<ScannedBatch> {
    const path = join(this.folder, offsetFileName(baseOffset, SEGMENT_SUFFIX));
    const file = this.disk.open(path);
    try {
      const scanner = new SegmentScanner(file, this.seek(file, baseOffset, from), READ_AHEAD_BYTES);
      yield* scanner;
      if (scanner.damage) this.damage = { ...scanner.damage, file: path };
    } finally {
      file.close();
    }
  }

  /**
   * Finds where to begin reading for `offset`. The index may be stale or half written, so an entry counts only if the
   * segment really has that batch at that position.
   */
  private seek(segment: DiskFile, baseOffset: number, offset: number): BatchPosition {
    const start = { offset: baseOffset, position: 0 };
    const file = this.disk.open(join(this.folder, offsetFileName(baseOffset, INDEX_SUFFIX)));
    try {
      const fits = (entry: BatchPosition): boolean => entry.position + BATCH_HEADER_BYTES <= segment.size();
      const entry = new SparseIndex(file).findLast((one) => one.offset <= offset && fits(one)) ?? start;
      const head = segment.read(entry.position, BATCH_HEADER_BYTES);
      return head.length === BATCH_HEADER_BYTES && readBatchHeader(head).baseOffset === entry.offset ? entry : start;
    } catch (error) {
      if (error instanceof DamagedIndexError) return start;
      throw error;
    } finally {
      file.close();
    }
  }
}

import { join } from "node:path";
import { offsetFileName, SEGMENT_SUFFIX, SegmentScanner } from "@tidemark/protocol";
import { DamagedIndexError, INDEX_SUFFIX, SparseIndex, type IndexEntry } from "@tidemark/protocol";
import type { BatchHeader, BatchPosition, ScannedBatch, SegmentDamage, TopicConfig } from "@tidemark/protocol";
import type { Disk, DiskFile } from "@tidemark/runtime";

/** What a segment knows of its batches without reading them. */
export interface SegmentSummary {
  readonly baseOffset: number;
  endOffset: number;
  size: number;
  firstTimestamp: number;
  maxTimestamp: number;
  indexLength: number;
  lastIndexedPosition: number;
}

const emptySummary = (baseOffset: number): SegmentSummary => ({
  baseOffset,
  endOffset: baseOffset,
  size: 0,
  firstTimestamp: -1,
  maxTimestamp: -1,
  indexLength: 0,
  lastIndexedPosition: 0,
});

/** Stored bytes that fail their checks. They are never served. */
export class DamagedLogError extends Error {
  constructor(
    readonly file: string,
    readonly damage: SegmentDamage,
  ) {
    super(`${file} is damaged at offset ${damage.offset}: ${damage.problem}`);
  }
}

/** One file of consecutive record batches, named for its first offset, and its index. */
export class Segment {
  readonly path: string;
  readonly file: DiskFile;
  summary: SegmentSummary;
  private readonly indexPath: string;
  private readonly index: SparseIndex;

  constructor(
    private readonly disk: Disk,
    dir: string,
    readonly baseOffset: number,
    private readonly config: () => TopicConfig,
  ) {
    this.path = join(dir, offsetFileName(baseOffset, SEGMENT_SUFFIX));
    this.indexPath = join(dir, offsetFileName(baseOffset, INDEX_SUFFIX));
    this.file = disk.open(this.path);
    this.index = new SparseIndex(disk.open(this.indexPath));
    this.summary = emptySummary(baseOffset);
  }

  shouldRoll(batch: BatchHeader): boolean {
    const { size, firstTimestamp } = this.summary;
    const config = this.config();
    const tooOld = firstTimestamp >= 0 && batch.maxTimestamp - firstTimestamp > config["segment.ms"];
    return size > 0 && (size + batch.size > config["segment.bytes"] || tooOld);
  }

  /** Accounts for the next batch of the file. */
  note(batch: BatchHeader): void {
    const { summary } = this;
    if (summary.size - summary.lastIndexedPosition > this.config()["index.interval.bytes"]) {
      this.index.add({ offset: batch.baseOffset, position: summary.size, maxTimestampBefore: summary.maxTimestamp });
      summary.indexLength++;
      summary.lastIndexedPosition = summary.size;
    }
    if (summary.size === 0) summary.firstTimestamp = batch.maxTimestamp;
    summary.maxTimestamp = Math.max(summary.maxTimestamp, batch.maxTimestamp);
    summary.endOffset = batch.lastOffset + 1;
    summary.size += batch.size;
  }

  /** Trusts a summary of the file's front part, and returns a scanner for the rest, whose batches need `note`. */
  resumeFrom(summary = emptySummary(this.baseOffset)): SegmentScanner {
    this.summary = { ...summary };
    if (this.index.length < summary.indexLength) this.rebuildIndex();
    else this.index.truncate(summary.indexLength);
    return new SegmentScanner(this.file, { offset: summary.endOffset, position: summary.size });
  }

  /** Starts at the batch that holds `offset`. Throws a `DamagedLogError` on reaching damage. */
  *batchesFrom(offset: number, readAheadBytes: number): Generator<ScannedBatch> {
    const scanner = new SegmentScanner(
      this.file,
      this.seek((entry) => entry.offset <= offset),
      readAheadBytes + Math.min(this.config()["index.interval.bytes"], 1 << 20),
    );
    for (const batch of scanner) if (batch.header.lastOffset >= offset) yield batch;
    if (scanner.damage) throw new DamagedLogError(this.path, scanner.damage);
  }

  /** Where the batch that holds `offset` starts, or where damage does if that comes first. */
  boundaryAt(offset: number): BatchPosition {
    const from = this.seek((entry) => entry.offset <= offset);
    const scanner = new SegmentScanner(this.file, from, 1 << 16);
    for (const { header, position } of scanner) {
      if (header.lastOffset >= offset) return { offset: header.baseOffset, position };
    }
    return scanner.damage ?? from;
  }

  /** No record before the offset that this returns is as late as `timestamp`. */
  offsetBefore(timestamp: number): number {
    return this.seek((entry) => entry.maxTimestampBefore < timestamp).offset;
  }

  async flush(): Promise<void> {
    // The index is left to the page cache, since a damaged one is rebuilt.
    this.index.write();
    await this.file.flush();
  }

  close(): void {
    this.file.close();
    this.index.file.close();
  }

  delete(): void {
    this.index.truncate(0);
    this.close();
    this.disk.remove(this.indexPath);
    this.disk.remove(this.path);
  }

  private seek(isBefore: (entry: IndexEntry) => boolean): BatchPosition {
    try {
      return this.index.findLast(isBefore) ?? { offset: this.baseOffset, position: 0 };
    } catch (error) {
      if (!(error instanceof DamagedIndexError)) throw error;
      this.rebuildIndex();
      return this.seek(isBefore);
    }
  }

  private rebuildIndex(): void {
    const trusted = this.summary;
    this.summary = emptySummary(this.baseOffset);
    this.index.truncate(0);
    for (const { header, position } of new SegmentScanner(this.file, { offset: this.baseOffset, position: 0 })) {
      if (position >= trusted.size) break;
      this.note(header);
    }
    this.summary = { ...trusted, indexLength: this.index.length };
  }
}

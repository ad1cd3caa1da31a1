import { join } from "node:path";
import type { TopicConfig } from "@tidemark/metadata";
import { DamagedIndexError, INDEX_SUFFIX, offsetFileName, SEGMENT_SUFFIX, SegmentScanner } from "@tidemark/protocol";
import { SparseIndex } from "@tidemark/protocol";
import type { BatchHeader, BatchPosition, IndexEntry, ScannedBatch, SegmentDamage } from "@tidemark/protocol";
import type { DiskFile, Environment, FramePart } from "@tidemark/runtime";
import { isCompacted } from "./cleanup-policy.ts";
import { ByteRanges } from "./byte-ranges.ts";

/** What a segment knows of its batches without reading them. */
export interface SegmentSummary {
  readonly baseOffset: number;
  endOffset: number;
  size: number;
  firstTimestamp: number;
  maxTimestamp: number;
  indexLength: number;
  lastIndexedPosition: number;
  /** These two times are by the broker's clock. They give an age to records that have no timestamp. */
  firstWriteTime: number;
  lastWriteTime: number;
  /** Compaction has seen every record below this offset. The field is missing if it has seen none. */
  compactedTo?: number;
}

/** The time from which a segment's age counts. */
export const latestTimeOf = ({ maxTimestamp, lastWriteTime }: SegmentSummary): number =>
  maxTimestamp >= 0 ? maxTimestamp : lastWriteTime;

/** The files of a segment that is not yet part of its log end with this. A start deletes them. */
export const DRAFT_SUFFIX = ".cleaned";

/**
 * A smaller read is cheaper to copy: finding a region's two ends in the index costs about as much as reading this many
 * index intervals.
 */
const MIN_INTERVALS_IN_REGION = 16;
const TIME_INDEX_ENTRY_BYTES = 12;

/** Whole batches that a socket can send straight from their file. */
interface BatchRegion {
  readonly part: FramePart;
  readonly endOffset: number;
}

/** What the segments of one log share. */
export interface SegmentContext {
  readonly env: Pick<Environment, "disk" | "clock" | "random">;
  readonly dir: string;
  readonly config: TopicConfig;
  readonly mayHaveGaps: boolean;
}

const emptySummary = (baseOffset: number, now: number): SegmentSummary => ({
  baseOffset,
  endOffset: baseOffset,
  size: 0,
  firstTimestamp: -1,
  maxTimestamp: -1,
  indexLength: 0,
  lastIndexedPosition: 0,
  firstWriteTime: now,
  lastWriteTime: now,
});

/** Thrown when stored bytes fail their checks. Such bytes are never served. */
export class DamagedLogError extends Error {
  constructor(
    readonly file: string,
    readonly damage: SegmentDamage,
  ) {
    super(`${file} is damaged at offset ${damage.offset}: ${damage.problem}`);
  }
}

/** One file of record batches, and its index. It is named for the offset at which the segment before it ends. */
export class Segment {
  readonly path: string;
  readonly indexPath: string;
  readonly file: DiskFile;
  summary: SegmentSummary;
  private readonly index: SparseIndex;
  /** The bytes whose checksums this process has verified: as they arrived, at recovery, or on reading them. */
  private readonly checked = new ByteRanges();
  /** This segment's share of `segment.jitter.ms`, from 0 to 1. */
  private jitter: number | undefined;

  constructor(
    private readonly context: SegmentContext,
    readonly baseOffset: number,
    suffix = "",
  ) {
    const { dir } = context;
    const { disk } = context.env;
    this.path = join(dir, offsetFileName(baseOffset, SEGMENT_SUFFIX + suffix));
    this.indexPath = join(dir, offsetFileName(baseOffset, INDEX_SUFFIX + suffix));
    this.file = disk.open(this.path);
    this.index = new SparseIndex(disk.open(this.indexPath));
    this.summary = this.emptySummary();
  }

  /** Whether `batch` must go into a new segment, because this one is too large or too old, or its index is full. */
  shouldRoll(batch: BatchHeader): boolean {
    const { size, firstTimestamp, firstWriteTime, indexLength } = this.summary;
    const { env, config } = this.context;
    const spanMs = firstTimestamp >= 0 ? batch.maxTimestamp - firstTimestamp : env.clock.now() - firstWriteTime;
    // The active segment is never compacted, so it must not hold a record for longer than compaction may lag.
    const maxSpanMs = Math.min(config["segment.ms"], isCompacted(config) ? config["max.compaction.lag.ms"] : Infinity);
    const maxJitterMs = Math.min(config["segment.jitter.ms"], config["segment.ms"]);
    const jitterMs = maxJitterMs && maxJitterMs * (this.jitter ??= env.random());
    // Kafka's time index fills before its offset index does, and keeps its last entry for the roll.
    const isIndexFull = indexLength >= Math.floor(config["segment.index.bytes"] / TIME_INDEX_ENTRY_BYTES) - 1;
    return size > 0 && (size + batch.size > config["segment.bytes"] || spanMs > maxSpanMs - jitterMs || isIndexFull);
  }

  /** Updates the summary and the index for the next batch of the file. */
  note(batch: BatchHeader): void {
    const { summary } = this;
    if (summary.size - summary.lastIndexedPosition > this.context.config["index.interval.bytes"]) {
      this.index.add({ offset: batch.baseOffset, position: summary.size, maxTimestampBefore: summary.maxTimestamp });
      summary.indexLength++;
      summary.lastIndexedPosition = summary.size;
    }
    if (batch.recordCount > 0) summary.maxTimestamp = Math.max(summary.maxTimestamp, batch.maxTimestamp);
    if (summary.maxTimestamp < 0) summary.lastWriteTime = this.context.env.clock.now();
    if (summary.size === 0)
      [summary.firstTimestamp, summary.firstWriteTime] = [batch.maxTimestamp, summary.lastWriteTime];
    summary.endOffset = batch.lastOffset + 1;
    this.checked.add(summary.size, summary.size + batch.size);
    summary.size += batch.size;
  }

  /**
   * Takes `trusted` as the summary of the file's front part, and returns a scanner for the rest. The caller passes each
   * scanned batch to `note`.
   */
  resumeFrom(trusted?: SegmentSummary): SegmentScanner {
    // A summary stored in data format 1 has no write times.
    const summary = (this.summary = { ...this.emptySummary(), ...trusted });
    this.checked.removeFrom(summary.size);
    if (this.index.length < summary.indexLength) this.rebuildIndex();
    else this.index.truncate(summary.indexLength);
    return this.scan({ offset: summary.endOffset, position: summary.size });
  }

  /** Reads from the batch that holds `offset`, or else the next. Throws a `DamagedLogError` on reaching damage. */
  *batchesFrom(offset: number, readAheadBytes: number): Generator<ScannedBatch> {
    const scanner = this.scan(
      this.seek((entry) => entry.offset <= offset),
      readAheadBytes + Math.min(this.context.config["index.interval.bytes"], 1 << 20),
    );
    for (const batch of scanner) {
      this.checked.add(batch.position, batch.position + batch.header.size);
      if (batch.header.lastOffset >= offset) yield batch;
    }
    if (scanner.damage) throw new DamagedLogError(this.path, scanner.damage);
  }

  /**
   * Finds whole batches from the one that holds `offset`, without reading them. Undefined if they are too few to be
   * worth it, or if this process has not yet verified their checksums.
   */
  regionFrom(offset: number, below: number, maxBytes: number): BatchRegion | undefined {
    const { size, endOffset } = this.summary;
    const minBytes = Math.max(1, MIN_INTERVALS_IN_REGION * this.context.config["index.interval.bytes"]);
    // A compacted log holds batches that consumers must not get.
    if (offset >= below || Math.min(size, maxBytes) < minBytes || this.context.mayHaveGaps) return undefined;
    const near = this.seek((entry) => entry.offset <= offset);
    if (size - near.position < minBytes) return undefined;
    const from = near.offset === offset ? near.position : this.boundaryAt(offset).position;
    let to: BatchPosition = { offset: endOffset, position: size };
    if (size > from + maxBytes) to = this.seek((entry) => entry.position <= from + maxBytes);
    if (to.offset > below) to = this.boundaryAt(below);
    if (to.position - from < minBytes || !this.checked.has(from, to.position)) return undefined;
    const part = this.file.region(from, to.position - from);
    return part && { part, endOffset: to.offset };
  }

  /** Finds where the batch that holds `offset` starts. If damage comes first, it returns where the damage starts. */
  boundaryAt(offset: number): BatchPosition {
    const from = this.seek((entry) => entry.offset <= offset);
    const scanner = this.scan(from, 1 << 14);
    for (const { header, position } of scanner) {
      if (header.lastOffset >= offset) return { offset: Math.min(header.baseOffset, offset), position };
    }
    return scanner.damage ?? from;
  }

  /** No record before the offset that this returns is as late as `timestamp`. */
  offsetBefore(timestamp: number): number {
    return this.seek((entry) => entry.maxTimestampBefore < timestamp).offset;
  }

  async flush(): Promise<void> {
    // The index is written but not flushed, since a damaged index is rebuilt.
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
    this.context.env.disk.remove(this.indexPath);
    this.context.env.disk.remove(this.path);
  }

  private emptySummary(): SegmentSummary {
    return emptySummary(this.baseOffset, this.context.env.clock.now());
  }

  private scan(from: BatchPosition, readAheadBytes?: number): SegmentScanner {
    return new SegmentScanner(this.file, from, readAheadBytes, this.context.mayHaveGaps);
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
    this.summary = this.emptySummary();
    this.index.truncate(0);
    for (const { header, position } of this.scan({ offset: this.baseOffset, position: 0 })) {
      if (position >= trusted.size) break;
      this.note(header);
    }
    this.summary = { ...trusted, indexLength: this.index.length };
  }
}

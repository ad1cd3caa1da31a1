import assert from "node:assert/strict";
import { offsetsOfFiles, SEGMENT_SUFFIX } from "@tidemark/protocol";
import type { Emit, TopicConfig, TopicPartition } from "@tidemark/protocol";
import { background, type Environment } from "@tidemark/runtime";
import { Flusher } from "./flusher.ts";
import { LeaderEpochCache } from "./leader-epoch-cache.ts";
import { ProducerState } from "./producer-state.ts";
import { recover, type Recovery } from "./recovery.ts";
import { retentionCause } from "./retention.ts";
import { DamagedLogError, Segment } from "./segment.ts";
import { Snapshots, type Snapshot } from "./snapshots.ts";
import { TailCache, type Batch, type MemoryBudget } from "./tail-cache.ts";

const BYTES_BETWEEN_SNAPSHOTS = 16 << 20;

export interface LogContext {
  readonly env: Environment;
  readonly emit: Emit;
  readonly tailBudget: MemoryBudget;
}

export interface ReadLimits {
  /** Nothing at or past this offset is read. */
  readonly below: number;
  readonly maxBytes: number;
  /** Returns the first batch even if it is too large, or its reader could never get past it. */
  readonly atLeastOne: boolean;
}

/**
 * One replica's records.
 *
 *   startOffset            highWatermark       endOffset (LEO)
 *   |  committed, readable  |  not yet committed  |
 */
export class Log {
  segments: Segment[];
  epochs = new LeaderEpochCache();
  producers = new ProducerState();
  startOffset = 0;
  highWatermark = 0;
  readonly tail: TailCache;
  readonly flusher: Flusher;
  private readonly snapshots: Snapshots;
  private readonly reportedDamage = new Set<number>();
  private bytesSinceSnapshot = 0;

  constructor(
    private readonly context: LogContext,
    private readonly id: TopicPartition,
    readonly dir: string,
    public config: TopicConfig,
  ) {
    const names = context.env.disk.list(dir);
    this.snapshots = new Snapshots(context.env.disk, dir, names);
    this.tail = new TailCache(context.tailBudget);
    this.segments = offsetsOfFiles(names, SEGMENT_SUFFIX).map((baseOffset) => this.openSegment(baseOffset));
    if (this.segments.length === 0) this.addSegment(0);
    const { scannedBytes, droppedBytes } = this.reload();
    if (scannedBytes + droppedBytes > 0) {
      context.emit({ kind: "log-recovered", ...id, leo: this.endOffset, scannedBytes, droppedBytes });
    }
    this.flusher = new Flusher(context.env, this, this.snapshots);
  }

  get endOffset(): number {
    return this.active.summary.endOffset;
  }

  get sizeBytes(): number {
    return this.segments.reduce((sum, { summary }) => sum + summary.size, 0);
  }

  /** The batches already carry their offsets and leader epoch. */
  append(batches: readonly Batch[]): void {
    let unwritten: Buffer[] = [];
    for (const { header, bytes } of batches) {
      assert.equal(header.baseOffset, this.endOffset, "a log has no gaps");
      if (this.active.shouldRoll(header)) {
        if (unwritten.length > 0) this.active.file.append(unwritten);
        unwritten = [];
        this.roll();
      }
      unwritten.push(bytes);
      this.active.note(header);
      this.epochs.assign(header.leaderEpoch, header.baseOffset);
      this.producers.remember(header);
      this.bytesSinceSnapshot += header.size;
    }
    this.active.file.append(unwritten);
    if (this.bytesSinceSnapshot > BYTES_BETWEEN_SNAPSHOTS) this.snapshots.keepInMemory(this.snapshot());
  }

  /** Whole batches, from the one that holds `offset`. Throws a `DamagedLogError` if the first is damaged. */
  read(offset: number, { below, maxBytes, atLeastOne }: ReadLimits): Buffer[] {
    const batches: Buffer[] = [];
    if (offset >= below || (maxBytes <= 0 && !atLeastOne)) return batches;
    let size = 0;
    try {
      for (const { header, bytes } of this.tail.from(offset) ?? this.batchesFrom(offset, maxBytes)) {
        size += header.size;
        if (header.lastOffset >= below || (size > maxBytes && (batches.length > 0 || !atLeastOne))) break;
        batches.push(bytes);
        // Stop where another batch of this size would not fit, before reading one only to find that out.
        if (header.lastOffset + 1 === below || size + header.size > maxBytes) break;
      }
    } catch (error) {
      if (!(error instanceof DamagedLogError) || batches.length === 0) throw error;
    }
    return batches;
  }

  /** Reads on to the end of the log. Throws a `DamagedLogError` on reaching damage. */
  *batchesFrom(offset: number, readAheadBytes = 1 << 16): Generator<Batch> {
    const first = this.segments.findLastIndex((segment) => segment.baseOffset <= offset);
    try {
      for (const segment of this.segments.slice(Math.max(first, 0))) yield* segment.batchesFrom(offset, readAheadBytes);
    } catch (error) {
      if (error instanceof DamagedLogError) this.reportDamage(error);
      throw error;
    }
  }

  /** A follower takes its leader's word and a restart takes the checkpoint's; either may lie outside this log. */
  setHighWatermark(offset: number): void {
    this.highWatermark = Math.min(Math.max(offset, this.startOffset), this.endOffset);
    this.tail.dropBelow(this.highWatermark);
  }

  /** Gives up the committed records below `offset`. Their segments go at the next retention check. */
  advanceStart(offset: number): void {
    const startOffset = Math.min(offset, this.highWatermark);
    if (startOffset <= this.startOffset) return;
    this.startOffset = startOffset;
    this.epochs.truncateFromStart(startOffset);
  }

  /** Removes `offset` and all after it, down to a batch boundary. `announce` hears the new end before it is so. */
  truncateTo(offset: number, announce?: (endOffset: number) => void): void {
    if (offset >= this.endOffset) return this.epochs.truncateFromEnd(this.endOffset);
    const segment = this.segments.findLast(({ baseOffset }) => baseOffset <= offset);
    const cut = segment?.boundaryAt(offset);
    announce?.(cut?.offset ?? offset);
    if (segment === undefined || cut === undefined) return this.restartAt(offset);
    this.snapshots.discard((endOffset) => endOffset > cut.offset);
    while (this.active !== segment) this.segments.pop()!.delete();
    segment.file.truncate(cut.position);
    this.reload();
    this.flusher.noteTruncation();
  }

  /** Erases the whole log, and goes on from `offset`. */
  restartAt(offset: number): void {
    this.snapshots.discard(() => true);
    for (const segment of this.segments.splice(0).reverse()) segment.delete();
    this.addSegment(offset);
    this.reload();
    this.flusher.noteTruncation();
  }

  deleteOldSegments(): void {
    const now = this.context.env.clock.now();
    for (let cause; (cause = retentionCause(this, this.segments[0]!, now)) !== undefined;) {
      const { baseOffset: from, endOffset: to } = this.segments[0]!.summary;
      this.context.emit({ kind: "segment-deleted", ...this.id, from, to, cause });
      // An empty segment stays behind, and its name keeps the log's place.
      if (this.segments.length === 1) this.roll();
      this.segments.shift()!.delete();
      this.snapshots.discard((endOffset) => endOffset < to);
      this.advanceStart(to);
    }
  }

  /** Flushes everything, so that the next start has nothing to read. */
  async close(): Promise<void> {
    if (this.active.summary.size > 0) await this.flusher.checkpoint(this.snapshot());
    else await this.flusher.flush();
    this.release();
  }

  delete(): void {
    this.flusher.noteTruncation();
    this.release();
    this.segments = [this.openSegment(this.endOffset)];
    this.context.env.disk.remove(this.dir);
  }

  private get active(): Segment {
    return this.segments[this.segments.length - 1]!;
  }

  private openSegment(baseOffset: number): Segment {
    return new Segment(this.context.env.disk, this.dir, baseOffset, () => this.config);
  }

  private addSegment(baseOffset: number): void {
    this.segments.push(this.openSegment(baseOffset));
    this.active.file.truncate(0);
  }

  private roll(): void {
    const rolled = this.active;
    background(
      this.context.env,
      this.flusher.checkpoint(this.snapshot()).then(() => rolled.close()),
    );
    this.addSegment(this.endOffset);
  }

  private snapshot(): Snapshot {
    this.bytesSinceSnapshot = 0;
    // An epoch with no record yet may be dropped without a truncation, and the next records be of the one before.
    const epochs = this.epochs.entries.filter(({ startOffset }) => startOffset < this.endOffset);
    return { segment: { ...this.active.summary }, epochs, producers: this.producers.entries() };
  }

  private reload(): Recovery {
    const recovery = recover(this.segments, this.snapshots);
    if (recovery.damage) this.reportDamage(recovery.damage);
    ({ segments: this.segments, epochs: this.epochs, producers: this.producers } = recovery);
    this.startOffset = Math.min(Math.max(this.startOffset, this.segments[0]!.baseOffset), this.endOffset);
    this.epochs.truncateFromStart(this.startOffset);
    this.epochs.truncateFromEnd(this.endOffset);
    this.tail.dropBelow(Infinity);
    this.setHighWatermark(this.highWatermark);
    return recovery;
  }

  private release(): void {
    this.flusher.close();
    this.tail.dropBelow(Infinity);
    for (const segment of this.segments) segment.close();
  }

  private reportDamage({ file, damage }: DamagedLogError): void {
    if (this.reportedDamage.has(damage.offset)) return;
    this.reportedDamage.add(damage.offset);
    this.context.emit({ kind: "log-damaged", ...this.id, file, ...damage });
  }
}

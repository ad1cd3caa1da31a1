import assert from "node:assert/strict";
import type { TopicConfig } from "@tidemark/metadata";
import type { TopicPartition } from "@tidemark/protocol";
import type { LeaderEpochCache } from "./leader-epoch-cache.ts";
import { LogFiles, type LogContext } from "./log-files.ts";
import type { ProducerState } from "./producer-state.ts";
import { takeWithin, type ReadLimits } from "./read-limits.ts";
import type { RecordBatch } from "./record-batch.ts";
import { TailCache } from "./tail-cache.ts";

/**
 * One replica's records. This class keeps the three offsets below, and `LogFiles` keeps the files that hold the
 * records.
 *
 *   startOffset            highWatermark       endOffset (LEO)
 *   |  committed, readable  |  not yet committed  |
 */
export class Log {
  readonly files: LogFiles;
  private readonly tail: TailCache;
  private start = 0;
  private committed = 0;

  constructor(context: LogContext, id: TopicPartition, dir: string, config: TopicConfig) {
    this.files = new LogFiles(context, id, dir, config);
    this.tail = new TailCache(context.tailBudget);
    this.fitOffsetsToFiles();
  }

  get config(): TopicConfig {
    return this.files.config;
  }

  get startOffset(): number {
    return this.start;
  }

  get highWatermark(): number {
    return this.committed;
  }

  /** A read_committed consumer stops here. It is the high watermark, unless an undecided transaction starts earlier. */
  get lastStableOffset(): number {
    return Math.max(this.start, Math.min(this.committed, this.files.state.firstUnstableOffset));
  }

  get endOffset(): number {
    return this.files.endOffset;
  }

  get epochs(): Pick<LeaderEpochCache, "entries" | "latestEpoch" | "epochAt" | "endOffsetFor"> {
    return this.files.state.epochs;
  }

  get producers(): Omit<ProducerState, "remember" | "expire"> {
    return this.files.state.producers;
  }

  /** A new leader's epoch starts at the log's end, whether or not a record follows. */
  beginEpoch(epoch: number): void {
    this.files.state.epochs.assign(epoch, this.endOffset);
  }

  /** A leader also keeps the batch in memory, since its followers are about to ask for it. */
  appendAsLeader(batch: RecordBatch): void {
    assert.equal(batch.header.baseOffset, this.endOffset, "a leader leaves no gap");
    this.append([batch]);
    this.tail.add(batch);
  }

  /**
   * Writes batches that already carry their offsets and leader epoch to the newest segment file. Nothing is flushed.
   */
  append(batches: readonly RecordBatch[]): void {
    const { files } = this;
    let unwritten: Buffer[] = [];
    for (const batch of batches) {
      assert(batch.header.baseOffset >= this.endOffset, "offsets only rise");
      if (files.active.shouldRoll(batch.header)) {
        if (unwritten.length > 0) files.active.file.append(unwritten);
        unwritten = [];
        files.roll();
      }
      files.note(batch);
      unwritten.push(batch.bytes);
    }
    files.active.file.append(unwritten);
    files.rememberStateIfDue();
  }

  /**
   * Returns whole batches, starting with the batch that holds `offset`, or else the next. They come from memory if they
   * are still there. Throws a `DamagedLogError` if the first batch is damaged.
   */
  read(offset: number, limits: ReadLimits): Buffer[] {
    if (offset >= limits.below || (limits.maxBytes <= 0 && !limits.atLeastOne)) return [];
    const batches = this.tail.from(offset) ?? this.files.batchesFrom(offset, limits.maxBytes);
    return takeWithin(batches, limits, this.producers);
  }

  /** Reads from `offset` to the end of the log. Throws a `DamagedLogError` on reaching damage. */
  batchesFrom(offset: number, readAheadBytes = 1 << 16): Generator<RecordBatch> {
    return this.files.batchesFrom(offset, readAheadBytes);
  }

  /** `offset` is clamped to this log, because a leader's high watermark, or a checkpointed one, may lie outside it. */
  setHighWatermark(offset: number): void {
    this.committed = Math.min(Math.max(offset, this.startOffset), this.endOffset);
    this.tail.dropBelow(this.committed);
    this.files.state.noteHighWatermark(this.committed);
    assert(this.start <= this.committed, "a log starts at or below its high watermark");
  }

  /** Frees the batches that are kept in memory for followers. Only a leader needs them. */
  dropCachedTail(): void {
    this.tail.dropBelow(Infinity);
  }

  /** Gives up the committed records below `offset`. Their segments are deleted at the next retention check. */
  advanceStart(offset: number): void {
    const startOffset = Math.min(offset, this.highWatermark);
    if (startOffset <= this.startOffset) return;
    this.start = startOffset;
    this.files.state.epochs.truncateFromStart(startOffset);
  }

  /** Removes the batch that holds `offset` and all later batches. `announce` is told the new end before the cut. */
  truncateTo(offset: number, announce?: (endOffset: number) => void): void {
    if (offset >= this.endOffset) return this.files.state.epochs.truncateFromEnd(this.endOffset);
    this.files.truncateTo(offset, announce);
    this.fitOffsetsToFiles();
    assert(this.endOffset <= offset, "a truncation leaves nothing at or past its offset");
  }

  /** Erases the whole log. The next record will get `offset`. */
  restartAt(offset: number): void {
    this.files.restartAt(offset);
    this.fitOffsetsToFiles();
  }

  /** Flushes everything, so that the next start has nothing to recover. */
  async close(): Promise<void> {
    await this.files.close();
    this.dropCachedTail();
  }

  /**
   * After a start or a truncation, the log start, the high watermark or an epoch may lie outside what the files hold.
   */
  private fitOffsetsToFiles(): void {
    const { segments, state } = this.files;
    this.start = Math.min(Math.max(this.start, segments[0]!.baseOffset), this.endOffset);
    state.epochs.truncateFromStart(this.start);
    state.epochs.truncateFromEnd(this.endOffset);
    this.dropCachedTail();
    this.setHighWatermark(this.committed);
  }
}

import assert from "node:assert/strict";
import { join } from "node:path";
import type { Emit, TopicConfig } from "@tidemark/metadata";
import { offsetsOfFiles, SEGMENT_SUFFIX, type BatchHeader, type TopicPartition } from "@tidemark/protocol";
import { background, type Environment } from "@tidemark/runtime";
import { isCompacted } from "./cleanup-policy.ts";
import { Flusher } from "./flusher.ts";
import { LeaderEpochCache } from "./leader-epoch-cache.ts";
import { ProducerState } from "./producer-state.ts";
import { takeWithin, type ReadLimits } from "./read-limits.ts";
import { recover, type Recovery } from "./recovery.ts";
import { retentionCause } from "./retention.ts";
import { DamagedLogError, DRAFT_SUFFIX, Segment } from "./segment.ts";
import type { LentBatches, SegmentContext, SegmentSummary } from "./segment.ts";
import { Snapshots, type Snapshot } from "./snapshots.ts";
import type { RecordBatch } from "./record-batch.ts";
import { TailCache, type MemoryBudget } from "./tail-cache.ts";
import type { OpenTransaction, TransactionIndex } from "./transaction-index.ts";

const BYTES_BETWEEN_SNAPSHOTS = 16 << 20;
/** Stored before a log's first gap. Without it, and unless the topic is compacted, a gap is damage. */
const GAPS_FILE = "has-gaps";

export interface LogContext {
  readonly env: Environment;
  readonly emit: Emit;
  readonly tailBudget: MemoryBudget;
  readonly producerIdExpirationMs: number;
}

/** Keeps retention off a log while its segments are compacted. */
export interface Hold {
  /** Set once the log is truncated or closed, after which what was read from it may be wrong. */
  isBroken: boolean;
  release(): void;
}

/**
 * One replica's records.
 *
 *   startOffset            highWatermark       endOffset (LEO)
 *   |  committed, readable  |  not yet committed  |
 */
export class Log {
  private segments: Segment[];
  private epochCache = new LeaderEpochCache();
  private producerState = new ProducerState();
  private start = 0;
  private committed = 0;
  private readonly tail: TailCache;
  private readonly flusher: Flusher;
  private readonly snapshots: Snapshots;
  private readonly reportedDamage = new Set<number>();
  private readonly segmentContext: SegmentContext;
  private bytesSinceSnapshot = 0;
  private hasGaps: boolean;
  private hold: Hold | undefined;

  constructor(
    private readonly context: LogContext,
    private readonly id: TopicPartition,
    private readonly dir: string,
    private topicConfig: TopicConfig,
  ) {
    const names = context.env.disk.list(dir);
    for (const name of names) if (name.endsWith(DRAFT_SUFFIX)) context.env.disk.remove(join(dir, name));
    this.hasGaps = names.includes(GAPS_FILE);
    const mayHaveGaps = (): boolean => this.hasGaps || isCompacted(this.config);
    this.segmentContext = { env: context.env, dir, config: () => this.config, mayHaveGaps };
    this.snapshots = new Snapshots(context.env.disk, dir, names);
    this.tail = new TailCache(context.tailBudget);
    this.segments = offsetsOfFiles(names, SEGMENT_SUFFIX).map((baseOffset) => this.openSegment(baseOffset));
    if (this.segments.length === 0) this.addSegment(0);
    const { scannedBytes, droppedBytes } = this.reload();
    if (scannedBytes + droppedBytes > 0) {
      context.emit({ kind: "log-recovered", ...id, leo: this.endOffset, scannedBytes, droppedBytes });
    }
    this.flusher = new Flusher(context.env, this, () => this.segments, this.snapshots);
  }

  get config(): TopicConfig {
    return this.topicConfig;
  }

  get startOffset(): number {
    return this.start;
  }

  get highWatermark(): number {
    return this.committed;
  }

  /** Every transaction below this offset is decided, by a marker that is committed. */
  get lastStableOffset(): number {
    return Math.max(this.start, Math.min(this.committed, this.producerState.transactions.firstUnstableOffset));
  }

  get endOffset(): number {
    return this.active.summary.endOffset;
  }

  get sizeBytes(): number {
    return this.segments.reduce((sum, { summary }) => sum + summary.size, 0);
  }

  /** Oldest first. The last is the active segment, which takes the appends. */
  get segmentSummaries(): Readonly<SegmentSummary>[] {
    return this.segments.map(({ summary }) => summary);
  }

  get epochs(): Pick<LeaderEpochCache, "entries" | "latestEpoch" | "epochAt" | "endOffsetFor"> {
    return this.epochCache;
  }

  get producers(): Omit<ProducerState, "remember" | "expire" | "transactions"> {
    return this.producerState;
  }

  get transactions(): Pick<TransactionIndex, "firstOffsetOf" | "abortedBetween"> {
    return this.producerState.transactions;
  }

  configure(config: TopicConfig): void {
    this.topicConfig = config;
  }

  /** A new leader's epoch starts at the log's end, whether or not a record follows. */
  beginEpoch(epoch: number): void {
    this.epochCache.assign(epoch, this.endOffset);
  }

  /** Also keeps the batch in memory, since the followers are about to ask for it. */
  appendAsLeader(batch: RecordBatch): void {
    assert.equal(batch.header.baseOffset, this.endOffset, "a leader leaves no gap");
    this.append([batch]);
    this.tail.add(batch);
  }

  /** The batches already carry their offsets and leader epoch. Those of a compacted leader may skip offsets. */
  append(batches: readonly RecordBatch[]): void {
    let unwritten: Buffer[] = [];
    for (const batch of batches) {
      const { header, bytes } = batch;
      assert(header.baseOffset >= this.endOffset, "offsets only rise");
      if (header.baseOffset > this.endOffset) this.allowGaps();
      if (this.active.shouldRoll(header)) {
        if (unwritten.length > 0) this.active.file.append(unwritten);
        unwritten = [];
        this.roll();
      }
      unwritten.push(bytes);
      this.active.note(header);
      this.epochCache.assign(header.leaderEpoch, header.baseOffset);
      this.producerState.remember(batch);
      this.bytesSinceSnapshot += header.size;
    }
    this.active.file.append(unwritten);
    if (this.bytesSinceSnapshot > BYTES_BETWEEN_SNAPSHOTS) this.snapshots.keepInMemory(this.snapshot());
  }

  /** Call after an append. Returns the flush that `flush.messages` makes the writer wait for, if there is one. */
  flushIfDue(): Promise<void> | undefined {
    return this.flusher.flushIfDue();
  }

  flushIfOld(): void {
    this.flusher.flushIfOld();
  }

  /** Whole batches, from the one that holds `offset` or else the next. Throws a `DamagedLogError` if the first is damaged. */
  read(offset: number, limits: ReadLimits): Buffer[] {
    if (offset >= limits.below || (limits.maxBytes <= 0 && !limits.atLeastOne)) return [];
    const batches = this.tail.from(offset) ?? this.batchesFrom(offset, limits.maxBytes);
    return takeWithin(batches, limits, (header) => this.isPlaceholder(header));
  }

  /** As `read`, but leaves the batches in their file. Undefined where that cannot be done, or would not pay. */
  lend(offset: number, { below, maxBytes }: ReadLimits): LentBatches | undefined {
    return this.segments.findLast(({ baseOffset }) => baseOffset <= offset)?.lend(offset, below, maxBytes);
  }

  /** Reads on to the end of the log. Throws a `DamagedLogError` on reaching damage. */
  *batchesFrom(offset: number, readAheadBytes = 1 << 16): Generator<RecordBatch> {
    const first = this.segments.findLastIndex((segment) => segment.baseOffset <= offset);
    try {
      for (const segment of this.segments.slice(Math.max(first, 0))) yield* segment.batchesFrom(offset, readAheadBytes);
    } catch (error) {
      if (error instanceof DamagedLogError) this.reportDamage(error);
      throw error;
    }
  }

  /** An offset before which no record is as late as `timestamp`. Undefined if no record is that late. */
  offsetBefore(timestamp: number): number | undefined {
    const segment = this.segments.find(({ summary }) => summary.size > 0 && summary.maxTimestamp >= timestamp);
    return segment && Math.max(segment.offsetBefore(timestamp), this.startOffset);
  }

  /** Clamps `offset` to this log: a leader's high watermark, or a checkpointed one, may lie outside it. */
  setHighWatermark(offset: number): void {
    this.committed = Math.min(Math.max(offset, this.startOffset), this.endOffset);
    this.tail.dropBelow(this.highWatermark);
    this.producerState.transactions.noteHighWatermark(this.highWatermark);
    assert(this.start <= this.committed, "a log starts at or below its high watermark");
  }

  /** For a replica that no longer leads, and so has nobody to serve from memory. */
  dropCachedTail(): void {
    this.tail.dropBelow(Infinity);
  }

  /** Gives up the committed records below `offset`. Their segments go at the next retention check. */
  advanceStart(offset: number): void {
    const startOffset = Math.min(offset, this.highWatermark);
    if (startOffset <= this.startOffset) return;
    this.start = startOffset;
    this.epochCache.truncateFromStart(startOffset);
  }

  /** Removes `offset` and all after it, down to a batch boundary. `announce` is told the new end first. */
  truncateTo(offset: number, announce?: (endOffset: number) => void): void {
    if (offset >= this.endOffset) return this.epochCache.truncateFromEnd(this.endOffset);
    const segment = this.segments.findLast(({ baseOffset }) => baseOffset <= offset);
    const cut = segment?.boundaryAt(offset);
    announce?.(cut?.offset ?? offset);
    if (segment === undefined || cut === undefined) return this.restartAt(offset);
    this.snapshots.discard((endOffset) => endOffset > cut.offset);
    while (this.active !== segment) this.segments.pop()!.delete();
    segment.file.truncate(cut.position);
    this.reload();
    this.flusher.noteTruncation();
    assert(this.endOffset <= offset, "a truncation leaves nothing at or past its offset");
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
    if (this.hold) return;
    const now = this.context.env.clock.now();
    for (let cause; (cause = retentionCause(this, this.segments[0]!, now)) !== undefined;) {
      const { baseOffset: from, endOffset: to } = this.segments[0]!.summary;
      this.context.emit({ kind: "segment-deleted", ...this.id, from, to, cause });
      // A log always has a segment: an empty one's file name tells the next start where the log ends.
      if (this.segments.length === 1) this.roll();
      this.segments.shift()!.delete();
      this.snapshots.discard((endOffset) => endOffset < to);
      this.producerState.transactions.forgetMarkers((offset) => offset < to);
      this.advanceStart(to);
    }
  }

  holdSegments(): Hold {
    assert(this.hold === undefined, "one compaction runs at a time");
    return (this.hold = { isBroken: false, release: () => (this.hold = undefined) });
  }

  flushBelow(offset: number): Promise<void> {
    return this.flusher.flush(offset);
  }

  /** As the snapshot at the start of a segment has them. */
  transactionsOpenAt(baseOffset: number): readonly OpenTransaction[] {
    return this.snapshots.newest(baseOffset - 1, baseOffset)?.transactions?.open ?? [];
  }

  /** An empty segment that is no part of the log until it is passed to `replaceSegments`. */
  draftSegment(baseOffset: number): Segment {
    return new Segment(this.segmentContext, baseOffset, DRAFT_SUFFIX);
  }

  /** Puts a flushed draft in the place of the segments that it covers. A crash leaves either them or it. */
  replaceSegments(draft: Segment, droppedMarkers: ReadonlySet<number>): void {
    const { baseOffset: from, endOffset: to } = draft.summary;
    const [first, next] = [from, to].map((offset) => this.segments.findIndex((one) => one.baseOffset === offset)) as [
      number,
      number,
    ];
    assert(first >= 0 && next > first, "a draft covers whole segments, and not the active one");
    assert(to <= this.highWatermark, "only committed records are compacted");
    const state = this.snapshots.newest(to - 1, to);
    this.allowGaps();
    this.context.emit({ kind: "log-compacted", ...this.id, from, to });
    // A snapshot names positions in a file, so none of these may outlast the rename.
    this.snapshots.discard((endOffset) => endOffset > from && endOffset <= to);
    draft.moveOver(this.segments[first]!);
    const segment = this.openSegment(from);
    segment.resumeFrom(draft.summary);
    for (const replaced of this.segments.splice(first, next - first, segment).slice(1)) replaced.delete();
    const index = this.producerState.transactions;
    if (droppedMarkers.size > 0) index.forgetMarkers((offset) => droppedMarkers.has(offset));
    const transactions = state?.transactions && { ...state.transactions, aborted: index.markedIn(from, to) };
    if (state) this.snapshots.store({ ...state, segment: segment.summary, transactions });
  }

  expireProducers(): void {
    this.producerState.expire(this.producerCutoff);
  }

  /** Flushes everything, so that the next start has nothing to read. */
  async close(): Promise<void> {
    if (this.active.summary.size > 0) await this.flusher.checkpoint(this.snapshot());
    else await this.flusher.flush();
    this.release();
  }

  /** Lets go of the files without flushing them, because the folder is about to be removed. */
  abandon(): void {
    this.flusher.noteTruncation();
    this.release();
    this.segments = [this.openSegment(this.endOffset)];
  }

  private get active(): Segment {
    return this.segments[this.segments.length - 1]!;
  }

  private get producerCutoff(): number {
    return this.context.env.clock.now() - this.context.producerIdExpirationMs;
  }

  private openSegment(baseOffset: number): Segment {
    return new Segment(this.segmentContext, baseOffset);
  }

  /** Kafka has no such batches, and kafka-go fails on an empty one. It does keep, and serve, a producer's last. */
  private isPlaceholder({ recordCount, producerId, lastOffset }: BatchHeader): boolean {
    return recordCount === 0 && this.producerState.lastOffsetOf(producerId) !== lastOffset;
  }

  private allowGaps(): void {
    if (!this.hasGaps) this.context.env.disk.writeFile(join(this.dir, GAPS_FILE), Buffer.alloc(0), { durable: true });
    this.hasGaps = true;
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
    // Leave out an epoch that has no record yet. If this leader is deposed, older epochs' records may take its place.
    const epochs = this.epochCache.entries.filter(({ startOffset }) => startOffset < this.endOffset);
    const transactions = this.producerState.transactions.snapshot(this.active.baseOffset);
    return { segment: { ...this.active.summary }, epochs, producers: this.producerState.entries(), transactions };
  }

  private reload(): Recovery {
    if (this.hold) this.hold.isBroken = true;
    const recovery = recover(this.segments, this.snapshots, this.producerCutoff);
    if (recovery.damage) this.reportDamage(recovery.damage);
    ({ segments: this.segments, epochs: this.epochCache, producers: this.producerState } = recovery);
    this.start = Math.min(Math.max(this.startOffset, this.segments[0]!.baseOffset), this.endOffset);
    this.epochCache.truncateFromStart(this.startOffset);
    this.epochCache.truncateFromEnd(this.endOffset);
    this.tail.dropBelow(Infinity);
    this.setHighWatermark(this.highWatermark);
    return recovery;
  }

  private release(): void {
    if (this.hold) this.hold.isBroken = true;
    this.tail.dropBelow(Infinity);
    for (const segment of this.segments) segment.close();
  }

  private reportDamage({ file, damage }: DamagedLogError): void {
    if (this.reportedDamage.has(damage.offset)) return;
    this.reportedDamage.add(damage.offset);
    this.context.emit({ kind: "log-damaged", ...this.id, file, ...damage });
  }
}

import { join } from "node:path";
import type { Emit, TopicConfig } from "@tidemark/metadata";
import { offsetsOfFiles, SEGMENT_SUFFIX, type TopicPartition } from "@tidemark/protocol";
import { background, type Environment } from "@tidemark/runtime";
import { isCompacted } from "./cleanup-policy.ts";
import { Flusher } from "./flusher.ts";
import { LogState, type TransactionTracker } from "./log-state.ts";
import type { RecordBatch } from "./record-batch.ts";
import { recover, type Recovery } from "./recovery.ts";
import { DamagedLogError, DRAFT_SUFFIX, Segment, type SegmentContext } from "./segment.ts";
import { Snapshots, type Snapshot } from "./snapshots.ts";
import type { MemoryBudget } from "./tail-cache.ts";

const BYTES_BETWEEN_SNAPSHOTS = 16 << 20;
/**
 * This empty file says that the log may skip offsets. Without it, and unless the topic is compacted, a gap is damage.
 */
const GAPS_FILE = "has-gaps";

/** What all the logs of a broker share. */
export interface LogContext {
  readonly env: Environment;
  readonly emit: Emit;
  readonly tailBudget: MemoryBudget;
  readonly producerIdExpirationMs: number;
  newTransactionTracker(): TransactionTracker;
}

/** The files in one replica's folder, and the state that reading them gives. Opening the files recovers the log. */
export class LogFiles implements SegmentContext {
  readonly env: Environment;
  /** The segments, oldest first. There is always at least one. */
  segments: Segment[];
  state!: LogState;
  readonly snapshots: Snapshots;
  readonly flusher: Flusher;
  /** While this is true, retention deletes no segment. Code that reads the log over many turns sets it. */
  isPinned = false;
  /** Rises when the log is truncated or closed. Whatever was read under an earlier generation may be out of date. */
  generation = 0;
  private readonly reportedDamage = new Set<number>();
  private bytesSinceSnapshot = 0;
  private hasGaps: boolean;

  constructor(
    readonly context: LogContext,
    readonly id: TopicPartition,
    readonly dir: string,
    public config: TopicConfig,
  ) {
    const { disk } = (this.env = context.env);
    const names = disk.list(dir);
    for (const name of names) if (name.endsWith(DRAFT_SUFFIX)) disk.remove(join(dir, name));
    this.hasGaps = names.includes(GAPS_FILE);
    this.snapshots = new Snapshots(disk, dir, names);
    this.segments = offsetsOfFiles(names, SEGMENT_SUFFIX).map((baseOffset) => new Segment(this, baseOffset));
    if (this.segments.length === 0) this.addSegment(0);
    const { scannedBytes, droppedBytes } = this.reload();
    if (scannedBytes + droppedBytes > 0) {
      context.emit({ kind: "log-recovered", ...id, leo: this.endOffset, scannedBytes, droppedBytes });
    }
    this.flusher = new Flusher(this.env, this);
  }

  /** The newest segment, which takes the appends. */
  get active(): Segment {
    return this.segments[this.segments.length - 1]!;
  }

  get endOffset(): number {
    return this.active.summary.endOffset;
  }

  get sizeBytes(): number {
    return this.segments.reduce((sum, { summary }) => sum + summary.size, 0);
  }

  get mayHaveGaps(): boolean {
    return this.hasGaps || isCompacted(this.config);
  }

  /** The segment that holds `offset`, or the last segment if the log ends sooner. Undefined if the log starts later. */
  segmentAt(offset: number): Segment | undefined {
    return this.segments.findLast(({ baseOffset }) => baseOffset <= offset);
  }

  /** Accounts for a batch that is about to be written to the active segment. */
  note(batch: RecordBatch): void {
    // A follower that copies a compacted log gets batches that skip offsets.
    if (batch.header.baseOffset > this.endOffset) this.allowGaps();
    this.active.note(batch.header);
    this.state.note(batch);
    this.bytesSinceSnapshot += batch.header.size;
  }

  /** Keeps a snapshot in memory now and then, so that a truncation need not read a large segment from its start. */
  rememberStateIfDue(): void {
    if (this.bytesSinceSnapshot > BYTES_BETWEEN_SNAPSHOTS) this.snapshots.keepInMemory(this.snapshot());
  }

  /**
   * Starts a new active segment. The old one is flushed in the background, and the recovery point then moves past it.
   */
  roll(): void {
    const rolled = this.active;
    const flushed = this.flusher.checkpoint(this.snapshot());
    background(
      this.env,
      flushed.then(() => rolled.close()),
    );
    this.addSegment(this.endOffset);
  }

  /** Call this before the log gets its first gap, or the next recovery would take the gap for damage. */
  allowGaps(): void {
    if (!this.hasGaps) this.env.disk.writeFile(join(this.dir, GAPS_FILE), Buffer.alloc(0), { durable: true });
    this.hasGaps = true;
  }

  *batchesFrom(offset: number, readAheadBytes: number): Generator<RecordBatch> {
    const first = this.segments.findLastIndex((segment) => segment.baseOffset <= offset);
    try {
      for (const segment of this.segments.slice(Math.max(first, 0))) yield* segment.batchesFrom(offset, readAheadBytes);
    } catch (error) {
      if (error instanceof DamagedLogError) this.reportDamage(error);
      throw error;
    }
  }

  truncateTo(offset: number, announce?: (endOffset: number) => void): void {
    const segment = this.segmentAt(offset);
    const cut = segment?.boundaryAt(offset);
    announce?.(cut?.offset ?? offset);
    if (segment === undefined || cut === undefined) return this.restartAt(offset);
    this.snapshots.discard((endOffset) => endOffset > cut.offset);
    while (this.active !== segment) this.segments.pop()!.delete();
    segment.file.truncate(cut.position);
    this.reload();
    this.flusher.noteTruncation();
  }

  restartAt(offset: number): void {
    this.snapshots.discard(() => true);
    for (const segment of this.segments.splice(0).reverse()) segment.delete();
    this.addSegment(offset);
    this.reload();
    this.flusher.noteTruncation();
  }

  deleteOldestSegment(): void {
    // A log always has a segment. Even an empty one tells the next start, by its file name, where the log ends.
    if (this.segments.length === 1) this.roll();
    const oldest = this.segments.shift()!;
    const { endOffset } = oldest.summary;
    oldest.delete();
    this.snapshots.discard((offset) => offset < endOffset);
    this.state.forgetBelow(endOffset);
  }

  expireProducers(): void {
    this.state.producers.expire(this.producerCutoff);
  }

  async close(): Promise<void> {
    if (this.active.summary.size > 0) await this.flusher.checkpoint(this.snapshot());
    else await this.flusher.flush();
    this.release();
  }

  /** Closes the files without flushing them, because the folder is about to be removed. */
  abandon(): void {
    this.flusher.noteTruncation();
    this.release();
    this.segments = [new Segment(this, this.endOffset)];
  }

  /** A producer that has been silent since this time is forgotten. */
  private get producerCutoff(): number {
    return this.env.clock.now() - this.context.producerIdExpirationMs;
  }

  private addSegment(baseOffset: number): void {
    this.segments.push(new Segment(this, baseOffset));
    this.active.file.truncate(0);
  }

  private snapshot(): Snapshot {
    this.bytesSinceSnapshot = 0;
    return this.state.snapshot(this.active.summary);
  }

  private reload(): Recovery {
    this.generation++;
    this.state = new LogState(this.context.newTransactionTracker());
    const recovery = recover(this.segments, this.snapshots, this.state, this.producerCutoff);
    if (recovery.damage) this.reportDamage(recovery.damage);
    this.segments = recovery.segments;
    return recovery;
  }

  private release(): void {
    this.generation++;
    for (const segment of this.segments) segment.close();
  }

  private reportDamage({ file, damage }: DamagedLogError): void {
    if (this.reportedDamage.has(damage.offset)) return;
    this.reportedDamage.add(damage.offset);
    this.context.emit({ kind: "log-damaged", ...this.id, file, ...damage });
  }
}

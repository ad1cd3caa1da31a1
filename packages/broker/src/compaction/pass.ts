import assert from "node:assert/strict";
import { isControl, rawRecords } from "@tidemark/protocol";
import { sleep, type Environment } from "@tidemark/runtime";
import type { Log } from "../log/log.ts";
import type { Segment, SegmentSummary } from "../log/segment.ts";
import type { RecordBatch } from "../log/record-batch.ts";
import { cleanBatch, cleanSpentMarker, headerAlone } from "./clean-batch.ts";
import { CleanedTransactions } from "./cleaned-transactions.ts";
import type { DirtyRange } from "./dirty-range.ts";
import { OffsetMap } from "./offset-map.ts";
import { newDraft, swapInDraft } from "./swap-segments.ts";

// A pass shares the broker's one thread with requests and heartbeats, so it pauses after this much work.
const BYTES_PER_TURN = 256 << 10;
// Small records compress so well that a batch's size says little of the work in it.
const BYTES_PER_RECORD = 64;

/** Thrown when the log was truncated or closed, or the cleaner stopped, while a pass was pausing. */
export class PassAbandoned extends Error {}

/**
 * One compaction of one log. It notes the last offset of each key in the dirty range, and then copies the log from its
 * start, leaving out each record whose key appears again later.
 *
 *   before   0:a 1:b 2:a | 3:c 4:b 5:a | active
 *   after    3:c 4:b 5:a               | active
 */
export class CompactionPass {
  private readonly latest: OffsetMap;
  /**
   * `latest` covers the records below this offset. If the keys of the dirty range do not all fit, the next pass goes on
   * from here.
   */
  private mappedTo: number;
  private readonly transactions: CleanedTransactions;
  private readonly droppedMarkers = new Set<number>();
  /** The generation of the log's files when the pass began. */
  private readonly generation: number;
  private isStopped = false;
  private workThisTurn = 0;
  private unwritten: Buffer[] = [];

  constructor(
    private readonly env: Environment,
    private readonly log: Log,
    private readonly range: DirtyRange,
    maxMapBytes: number,
  ) {
    // Later in the pass, a new leader may set a follower's high watermark back. The records stay committed even so.
    assert(range.to <= log.highWatermark, "only committed records are compacted");
    this.latest = new OffsetMap(maxMapBytes);
    this.mappedTo = range.from;
    this.generation = log.files.generation;
    this.transactions = new CleanedTransactions(log, range.to);
  }

  /** May throw `PassAbandoned` or a `DamagedLogError`. Segments that were replaced before that stay replaced. */
  async run(): Promise<void> {
    // A record must be on disk before the one that it replaces is dropped, or a power cut could take both.
    await this.waitFor(this.log.files.flusher.flush(this.range.to));
    await this.mapKeys();
    // The oldest segments go first, so that a crash never leaves a value whose tombstone is already gone.
    const segments = this.log.files.segments
      .map(({ summary }) => summary)
      .filter(({ baseOffset }) => baseOffset < this.mappedTo);
    while (segments.length > 0) await this.replaceFirst(segments);
  }

  /** Makes `run` throw `PassAbandoned` after its current wait. */
  stop(): void {
    this.isStopped = true;
  }

  private async mapKeys(): Promise<void> {
    for (const batch of this.log.batchesFrom(this.range.from, BYTES_PER_TURN)) {
      const { bytes, header } = batch;
      const records = isControl(header) || this.transactions.isAborted(header) ? [] : rawRecords(bytes, header);
      for (const { key, offset } of records) if (key) this.latest.put(key, offset);
      this.mappedTo = header.lastOffset + 1;
      if (this.mappedTo >= this.range.to || this.latest.isFull) return;
      if (this.endsTurn(batch)) await this.giveWay();
    }
  }

  /** Removes from the front of `segments` as many as are sure to fit in one segment, and replaces them with it. */
  private async replaceFirst(segments: SegmentSummary[]): Promise<void> {
    const draft = newDraft(this.log, segments[0]!.baseOffset);
    this.transactions.beginSegment(draft.baseOffset);
    try {
      let source: SegmentSummary;
      let last: RecordBatch;
      do {
        source = segments.shift()!;
        last = await this.copy(source, draft);
      } while (segments[0] && draft.summary.size + segments[0].size <= this.log.config["segment.bytes"]);
      // A segment must end where the next begins, or recovery would conclude that it has lost records.
      if (draft.summary.endOffset < source.endOffset) this.keep(headerAlone(last), draft);
      this.write(draft);
      draft.summary.compactedTo = Math.min(source.endOffset, this.mappedTo);
      draft.summary.lastWriteTime = source.lastWriteTime;
      await this.waitFor(draft.flush());
    } catch (error) {
      draft.delete();
      throw error;
    }
    swapInDraft(this.log, draft, this.droppedMarkers);
    this.droppedMarkers.clear();
  }

  /** Copies what is to be kept of `source` into the draft, and returns the last batch of `source`. */
  private async copy(source: SegmentSummary, draft: Segment): Promise<RecordBatch> {
    const { log } = this;
    // Followers and recovery learn epochs and producers from batch headers, so these headers outlast their records.
    const epochStarts = new Set(log.epochs.entries.map(({ startOffset }) => startOffset));
    const lastOfProducer = ({ header }: RecordBatch): boolean =>
      log.producers.lastOffsetOf(header.producerId) === header.lastOffset;

    for (const batch of log.batchesFrom(source.baseOffset, BYTES_PER_TURN)) {
      const { baseOffset, lastOffset } = batch.header;
      const cleaned = baseOffset < this.mappedTo ? this.clean(batch) : batch;
      if (!cleaned && isControl(batch.header)) this.droppedMarkers.add(baseOffset);
      if (cleaned) this.keep(cleaned, draft);
      else if (epochStarts.has(baseOffset) || lastOfProducer(batch)) this.keep(headerAlone(batch), draft);
      if (this.endsTurn(batch)) {
        this.write(draft);
        await this.giveWay();
      }
      if (lastOffset + 1 === source.endOffset) return batch;
    }
    return assert.fail("a segment ends with a batch");
  }

  private clean(batch: RecordBatch): RecordBatch | undefined {
    const [now, retentionMs] = [this.env.clock.now(), this.log.config["delete.retention.ms"]];
    if (this.transactions.isSpentMarker(batch.header)) return cleanSpentMarker(batch, now, retentionMs);
    if (isControl(batch.header)) return batch;
    return this.transactions.isAborted(batch.header) ? undefined : cleanBatch(batch, this.latest, now, retentionMs);
  }

  private keep({ header, bytes }: RecordBatch, draft: Segment): void {
    draft.note(header);
    this.unwritten.push(bytes);
  }

  private write(draft: Segment): void {
    if (this.unwritten.length > 0) draft.file.append(this.unwritten);
    this.unwritten = [];
  }

  private endsTurn({ header }: RecordBatch): boolean {
    this.workThisTurn += header.size + header.recordCount * BYTES_PER_RECORD;
    return this.workThisTurn >= BYTES_PER_TURN;
  }

  private giveWay(): Promise<void> {
    this.workThisTurn = 0;
    return this.waitFor(this.env.disk.busy() ?? sleep(this.env.clock, 0));
  }

  private async waitFor(work: Promise<void>): Promise<void> {
    await work;
    if (this.isStopped || this.log.files.generation !== this.generation) throw new PassAbandoned();
  }
}

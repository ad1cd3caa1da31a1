import { NO_PRODUCER_ID, readMarker, type BatchHeader, type Marker } from "@tidemark/protocol";
import { LeaderEpochCache } from "./leader-epoch-cache.ts";
import { ProducerState } from "./producer-state.ts";
import type { RecordBatch } from "./record-batch.ts";
import type { SegmentSummary } from "./segment.ts";
import type { Snapshot } from "./snapshots.ts";

/**
 * All that a log knows of transactions. The log shows the tracker every batch, and stores whatever `snapshot` returns
 * without looking inside. The broker gives each log a `TransactionIndex`, from transactions/.
 */
export interface TransactionTracker {
  readonly firstUnstableOffset: number;
  isOpen(producerId: number): boolean;
  note(batch: BatchHeader, marker: Marker | undefined): void;
  noteHighWatermark(highWatermark: number): void;
  forgetMarkers(isGone: (offset: number) => boolean): void;
  snapshot(segmentBaseOffset: number): unknown;
  restore(stored: unknown): void;
}

/**
 * What a log works out from its batches: its leader epochs, its producers and its transactions. Nothing else goes into
 * it, so replicas with the same batches have the same state, and a recovery can rebuild it.
 */
export class LogState {
  epochs = new LeaderEpochCache();
  producers: ProducerState;

  constructor(readonly transactions: TransactionTracker) {
    this.producers = new ProducerState([], transactions);
  }

  get firstUnstableOffset(): number {
    return this.transactions.firstUnstableOffset;
  }

  /** Call this for each batch, in the order of the log. */
  note({ header, bytes }: RecordBatch): void {
    this.epochs.assign(header.leaderEpoch, header.baseOffset);
    if (header.producerId === NO_PRODUCER_ID) return;
    const marker = readMarker(bytes, header);
    this.producers.remember(header, marker);
    this.transactions.note(header, marker);
  }

  noteHighWatermark(highWatermark: number): void {
    this.transactions.noteHighWatermark(highWatermark);
  }

  /**
   * Retention has deleted the batches below `offset`. Their producers are kept, so that a retry is still recognised.
   */
  forgetBelow(offset: number): void {
    this.transactions.forgetMarkers((markerOffset) => markerOffset < offset);
  }

  /** The state at the end of `segment`, which must be the log's active segment. */
  snapshot(segment: SegmentSummary): Snapshot {
    // Leave out an epoch that has no record yet. If this leader is deposed, older epochs' records may take its place.
    const epochs = this.epochs.entries.filter(({ startOffset }) => startOffset < segment.endOffset);
    const transactions = this.transactions.snapshot(segment.baseOffset);
    return { segment: { ...segment }, epochs, producers: this.producers.entries(), transactions };
  }

  /** Skips ahead to a later snapshot, in place of reading the batches up to it. */
  restore(snapshot: Snapshot, producerCutoff: number): void {
    if (snapshot.transactions) this.transactions.restore(snapshot.transactions);
    this.epochs = new LeaderEpochCache(snapshot.epochs);
    this.producers = new ProducerState(snapshot.producers, this.transactions);
    // As in Kafka, a producer that has expired does not return from a snapshot, though it does from batches read again.
    this.producers.expire(producerCutoff);
  }
}

import { isControl, isTransactional, type BatchHeader, type Marker } from "@tidemark/protocol";
import type { TransactionTracker } from "../log/log-state.ts";
import type { Log } from "../log/log.ts";
import type { Snapshot } from "../log/snapshots.ts";

interface OpenTransaction {
  readonly producerId: number;
  readonly firstOffset: number;
}

/** A transaction whose marker is in the log. */
interface EndedTransaction extends OpenTransaction {
  readonly markerOffset: number;
}

export interface AbortedTransaction extends EndedTransaction {
  /** No transaction that ends later starts before this offset, so a search can stop here. */
  readonly stableOffset: number;
}

/** What a log's snapshot keeps. `aborted` holds only the transactions whose marker is in the snapshot's own segment. */
interface TransactionsSnapshot {
  readonly open: readonly OpenTransaction[];
  readonly unreplicated: readonly EndedTransaction[];
  readonly aborted: readonly AbortedTransaction[];
}

/**
 * Knows where the transactions in one log lie. A producer's first transactional batch opens a transaction, and the
 * producer's next marker closes it, whichever transaction the coordinator meant that marker for. All of this is read
 * from batches, so a truncation that cuts a marker opens its transaction again.
 */
export class TransactionIndex implements TransactionTracker {
  /** The first offset of each open transaction, by producer id. The lowest offset comes first. */
  private open = new Map<number, number>();
  /** The ended transactions whose marker is not yet below the high watermark. */
  private unreplicated: EndedTransaction[] = [];
  /** The aborted transactions, in the order of their markers. */
  private aborted: AbortedTransaction[] = [];

  /** Skips ahead to a later snapshot. Aborts add up, because each snapshot has only those of its own segment. */
  restore({ open, unreplicated, aborted }: TransactionsSnapshot): void {
    this.open = new Map(open.map(({ producerId, firstOffset }) => [producerId, firstOffset]));
    this.unreplicated = [...unreplicated];
    for (const one of aborted) this.aborted.push(one);
  }

  snapshot(segmentBase: number): TransactionsSnapshot {
    const open = [...this.open].map(([producerId, firstOffset]) => ({ producerId, firstOffset }));
    return { open, unreplicated: [...this.unreplicated], aborted: this.markedIn(segmentBase, Infinity) };
  }

  isOpen(producerId: number): boolean {
    return this.open.has(producerId);
  }

  firstOffsetOf(producerId: number): number | undefined {
    return this.open.get(producerId);
  }

  /**
   * The start of the first transaction that is open, or whose marker may yet be truncated. Infinity if there is none.
   */
  get firstUnstableOffset(): number {
    return this.unreplicated.reduce((first, { firstOffset }) => Math.min(first, firstOffset), this.firstOpenOffset);
  }

  /** The aborted transactions that overlap the offsets [`from`, `to`). */
  abortedBetween(from: number, to: number): AbortedTransaction[] {
    const found: AbortedTransaction[] = [];
    for (let at = this.indexOf(from); at < this.aborted.length; at++) {
      const one = this.aborted[at]!;
      if (one.firstOffset < to) found.push(one);
      if (one.stableOffset >= to) break;
    }
    return found;
  }

  /** The aborted transactions whose markers lie in [`from`, `to`). */
  markedIn(from: number, to: number): AbortedTransaction[] {
    return this.aborted.slice(this.indexOf(from), this.indexOf(to));
  }

  note(batch: BatchHeader, marker: Marker | undefined): void {
    const { producerId, baseOffset } = batch;
    if (!isTransactional(batch)) return;
    const firstOffset = this.open.get(producerId);
    if (firstOffset === undefined && !isControl(batch)) this.open.set(producerId, baseOffset);
    if (firstOffset === undefined || marker === undefined) return;

    this.open.delete(producerId);
    const ended = { producerId, firstOffset, markerOffset: baseOffset };
    this.unreplicated.push(ended);
    const stableOffset = Math.min(this.firstOpenOffset, baseOffset + 1);
    if (marker.type === "abort") this.aborted.push({ ...ended, stableOffset });
  }

  noteHighWatermark(highWatermark: number): void {
    if (this.unreplicated.length === 0) return;
    this.unreplicated = this.unreplicated.filter(({ markerOffset }) => markerOffset >= highWatermark);
  }

  /**
   * Forgets each abort whose marker has left the log. A consumer that was told of an abort and never met its marker
   * would drop all of the producer's later records.
   */
  forgetMarkers(isGone: (offset: number) => boolean): void {
    this.aborted = this.aborted.filter(({ markerOffset }) => !isGone(markerOffset));
  }

  private get firstOpenOffset(): number {
    return this.open.size === 0 ? Infinity : this.open.values().next().value!;
  }

  /**
   * The index of the first abort whose marker is at or past `offset`. It searches backwards, as most readers are near
   * the end.
   */
  private indexOf(offset: number): number {
    return this.aborted.findLastIndex(({ markerOffset }) => markerOffset < offset) + 1;
  }
}

/** The broker gives every log a `TransactionIndex`. The log knows it only as a `TransactionTracker`. */
export const transactionsOf = (log: Log): TransactionIndex => log.files.state.transactions as TransactionIndex;

export type SnapshotWithTransactions = Snapshot<TransactionsSnapshot>;

/** The log's snapshot that ends at `offset`, if it has one. */
export const snapshotEndingAt = (log: Log, offset: number): SnapshotWithTransactions | undefined =>
  log.files.snapshots.endingAt(offset) as SnapshotWithTransactions | undefined;

export function hasOpenTransaction(log: Log, producerId: number, producerEpoch: number): boolean {
  return transactionsOf(log).isOpen(producerId) && log.producers.get(producerId)?.producerEpoch === producerEpoch;
}

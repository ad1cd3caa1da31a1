import { isControl, isTransactional, type BatchHeader } from "@tidemark/protocol";
import type { Log } from "../log/log.ts";
import { snapshotEndingAt, transactionsOf, type AbortedTransaction } from "../transactions/transaction-index.ts";

/**
 * What one pass must know of the transactions below `end`. All are decided, since `end` is not past the last stable
 * offset.
 */
export class CleanedTransactions {
  private readonly aborted = new Map<number, AbortedTransaction[]>();
  /** The producers that have had a batch since their last marker. */
  private readonly withBatches = new Set<number>();

  constructor(
    private readonly log: Log,
    end: number,
  ) {
    for (const one of transactionsOf(log).abortedBetween(0, end)) {
      if (!this.aborted.has(one.producerId)) this.aborted.set(one.producerId, []);
      this.aborted.get(one.producerId)!.push(one);
    }
  }

  /** Compaction drops aborted records, and they replace no earlier record of their key. */
  isAborted(batch: BatchHeader): boolean {
    if (!isTransactional(batch) || isControl(batch)) return false;
    const ofProducer = this.aborted.get(batch.producerId) ?? [];
    const next = ofProducer[indexAfter(ofProducer, batch.baseOffset)];
    return next !== undefined && next.firstOffset <= batch.baseOffset;
  }

  /**
   * Call this where a new segment begins. A recovery may start from the snapshot at `offset`, so the marker of each
   * transaction that is open in that snapshot must be kept.
   */
  beginSegment(offset: number): void {
    const open = snapshotEndingAt(this.log, offset)?.transactions?.open ?? [];
    for (const { producerId } of open) this.withBatches.add(producerId);
  }

  /** Call this for each batch, in order. It returns true for a marker whose transaction has no batch left. */
  isSpentMarker(batch: BatchHeader): boolean {
    if (isControl(batch)) return !this.withBatches.delete(batch.producerId);
    if (isTransactional(batch)) this.withBatches.add(batch.producerId);
    return false;
  }
}

/** The index in `aborted` of the first transaction whose marker lies at or past `offset`. */
function indexAfter(aborted: readonly AbortedTransaction[], offset: number): number {
  let [low, high] = [0, aborted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (aborted[middle]!.markerOffset < offset) low = middle + 1;
    else high = middle;
  }
  return low;
}

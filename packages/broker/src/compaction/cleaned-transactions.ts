import { isControl, isTransactional, type BatchHeader } from "@tidemark/protocol";
import type { Log } from "../log/log.ts";
import { snapshotEndingAt, transactionsOf, type AbortedTransaction } from "../transactions/transaction-index.ts";

/** What one pass must know of the transactions below `end`. They are all decided, being below the last stable offset. */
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

  /** Aborted records are dropped, and replace no earlier record of their key. */
  isAborted(batch: BatchHeader): boolean {
    if (!isTransactional(batch) || isControl(batch)) return false;
    const ofProducer = this.aborted.get(batch.producerId) ?? [];
    const next = ofProducer[indexAfter(ofProducer, batch.baseOffset)];
    return next !== undefined && next.firstOffset <= batch.baseOffset;
  }

  /** A recovery may start from the snapshot at `offset`, and must then find a marker for all that is open in it. */
  beginSegment(offset: number): void {
    const open = snapshotEndingAt(this.log, offset)?.transactions?.open ?? [];
    for (const { producerId } of open) this.withBatches.add(producerId);
  }

  /** Call for each batch, in order. True for a marker of whose transaction no batch is left. */
  isSpentMarker(batch: BatchHeader): boolean {
    if (isControl(batch)) return !this.withBatches.delete(batch.producerId);
    if (isTransactional(batch)) this.withBatches.add(batch.producerId);
    return false;
  }
}

/** Of the first transaction whose marker lies past `offset`. */
function indexAfter(aborted: readonly AbortedTransaction[], offset: number): number {
  let [low, high] = [0, aborted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (aborted[middle]!.markerOffset < offset) low = middle + 1;
    else high = middle;
  }
  return low;
}

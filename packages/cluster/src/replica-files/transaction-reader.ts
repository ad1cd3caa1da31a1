import type { MarkerType } from "@tidemark/protocol";

export interface MarkerInLog {
  readonly type: MarkerType;
  readonly offset: number;
}

/** The batches that one producer wrote to a log between two of its markers. */
export interface TransactionInLog<M extends MarkerInLog = MarkerInLog> {
  readonly firstOffset: number;
  /** The marker that commits or aborts the batches. It is undefined until the reader has come to that marker. */
  marker?: M;
}

/**
 * Tells the fate of transactions, for `tidemark logs`, the ledger and the page. Give it one log's batches in order.
 * A transactional batch is decided by its producer's next marker in that log, even if the coordinator meant that marker
 * for another transaction. A batch that no marker follows is open.
 *
 *   offset     0     1     2        3     4
 *   producer   A     B     A        A     B
 *   holds      a     b     ABORT    c     COMMIT       a is aborted, b is committed, and c is open
 */
export class TransactionReader<M extends MarkerInLog = MarkerInLog> {
  /** The open transactions by producer id, in the order in which they began. */
  private readonly open = new Map<number, TransactionInLog<M>>();

  /** Takes a transactional batch of records, and returns the transaction that the batch belongs to. */
  noteBatch(producerId: number, offset: number): TransactionInLog<M> {
    if (!this.open.has(producerId)) this.open.set(producerId, { firstOffset: offset });
    return this.open.get(producerId)!;
  }

  noteMarker(producerId: number, marker: M): void {
    const transaction = this.open.get(producerId);
    if (transaction) transaction.marker = marker;
    this.open.delete(producerId);
  }

  /** Where the oldest open transaction begins. It is undefined if no transaction is open. */
  get firstOpenOffset(): number | undefined {
    return this.open.values().next().value?.firstOffset;
  }
}

import { addSequence, ErrorCode, isControl, isTransactional, NO_SEQUENCE } from "@tidemark/protocol";
import type { BatchHeader, Marker } from "@tidemark/protocol";

// A producer may have five requests in flight, so a retry is always one of its last five batches.
const BATCHES_KEPT = 5;

interface RememberedBatch {
  readonly baseSequence: number;
  readonly lastSequence: number;
  readonly baseOffset: number;
  readonly lastOffset: number;
  readonly maxTimestamp: number;
}

export interface ProducerEntry {
  readonly producerId: number;
  readonly producerEpoch: number;
  /**
   * The producer's last batches, oldest first. The list is empty if the log has only a marker of this producer epoch.
   */
  readonly batches: readonly RememberedBatch[];
  /** The marker that ended the producer's last transaction. */
  readonly marker?: { readonly offset: number; readonly timestamp: number; readonly coordinatorEpoch: number };
}

export function lastTimestampOf({ batches, marker }: ProducerEntry): number {
  const last = batches.at(-1);
  return last && last.lastOffset > (marker?.offset ?? -1) ? last.maxTimestamp : marker!.timestamp;
}

const lastSequenceOf = (batch: BatchHeader): number =>
  addSequence(batch.baseSequence, batch.lastOffset - batch.baseOffset);

/**
 * What one log remembers of each idempotent producer. All of it is read from batches, so a follower that becomes leader
 * recognises a retry just as the old leader would have.
 */
export class ProducerState {
  private readonly producers: Map<number, ProducerEntry>;

  constructor(
    entries: readonly ProducerEntry[],
    private readonly transactions: { isOpen(producerId: number): boolean },
  ) {
    this.producers = new Map(entries.map((entry) => [entry.producerId, entry]));
  }

  entries(): ProducerEntry[] {
    return [...this.producers.values()];
  }

  get(producerId: number): ProducerEntry | undefined {
    return this.producers.get(producerId);
  }

  /** The last offset of the batch from which a replica learns the producer's current epoch and sequence number. */
  lastOffsetOf(producerId: number): number | undefined {
    const producer = this.producers.get(producerId);
    return producer?.batches.at(-1)?.lastOffset ?? producer?.marker?.offset;
  }

  /** If `batch` is a retry, returns the place that it got the first time. */
  findDuplicate(batch: BatchHeader): RememberedBatch | undefined {
    const producer = this.producers.get(batch.producerId);
    if (producer?.producerEpoch !== batch.producerEpoch || batch.baseSequence === NO_SEQUENCE) return undefined;
    return producer.batches.find(
      ({ baseSequence, lastSequence }) => baseSequence === batch.baseSequence && lastSequence === lastSequenceOf(batch),
    );
  }

  /** Returns the error code for a batch that is not a retry. Its sequence number must follow the producer's last. */
  checkSequence(batch: BatchHeader): number {
    const producer = this.producers.get(batch.producerId);
    // An unknown producer may start anywhere: truncation or expiry may have taken all its earlier batches.
    if (producer === undefined) return ErrorCode.NONE;
    if (batch.producerEpoch < producer.producerEpoch) return ErrorCode.INVALID_PRODUCER_EPOCH;
    // A batch that a broker writes in a producer's name has no sequence number.
    if (batch.baseSequence === NO_SEQUENCE) return ErrorCode.NONE;
    const last = batch.producerEpoch === producer.producerEpoch ? producer.batches.at(-1) : undefined;
    if (batch.baseSequence !== (last ? addSequence(last.lastSequence, 1) : 0)) {
      return ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER;
    }
    // A producer cannot write outside a transaction while it has one open.
    const interrupts = !isTransactional(batch) && this.transactions.isOpen(batch.producerId);
    return interrupts ? ErrorCode.INVALID_TXN_STATE : ErrorCode.NONE;
  }

  /** `found` is the marker that the batch holds, if it is the end of a transaction. */
  remember(header: BatchHeader, found: Marker | undefined): void {
    const { producerId, producerEpoch, baseSequence, baseOffset, lastOffset, maxTimestamp } = header;
    const known = this.producers.get(producerId);
    const earlier = known?.producerEpoch === producerEpoch ? known.batches : [];
    if (isControl(header)) {
      const coordinatorEpoch = found?.coordinatorEpoch ?? known?.marker?.coordinatorEpoch ?? -1;
      const marker = { offset: baseOffset, timestamp: maxTimestamp, coordinatorEpoch };
      this.producers.set(producerId, { producerId, producerEpoch, batches: earlier, marker });
      return;
    }
    const batches = earlier.slice(1 - BATCHES_KEPT);
    batches.push({ baseSequence, lastSequence: lastSequenceOf(header), baseOffset, lastOffset, maxTimestamp });
    this.producers.set(producerId, { producerId, producerEpoch, batches, marker: known?.marker });
  }

  /**
   * Forgets the producers that have been silent since `cutoff`, unless they have a transaction open. Retention does not
   * make a log forget a producer, or a retry of a deleted batch would be appended again.
   */
  expire(cutoff: number): void {
    for (const [producerId, producer] of this.producers) {
      const isIdle = lastTimestampOf(producer) <= cutoff && !this.transactions.isOpen(producerId);
      if (isIdle) this.producers.delete(producerId);
    }
  }
}

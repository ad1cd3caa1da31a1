import { addSequence, ErrorCode, NO_PRODUCER_ID, type BatchHeader } from "@tidemark/protocol";

// A producer may have five requests in flight, so a retry is always one of its last five batches.
const BATCHES_KEPT = 5;

export interface RememberedBatch {
  readonly baseSequence: number;
  readonly lastSequence: number;
  readonly baseOffset: number;
  readonly lastOffset: number;
  readonly maxTimestamp: number;
}

export interface ProducerEntry {
  readonly producerId: number;
  readonly producerEpoch: number;
  /** Oldest first, and never empty. */
  readonly batches: readonly RememberedBatch[];
}

const lastSequenceOf = (batch: BatchHeader): number =>
  addSequence(batch.baseSequence, batch.lastOffset - batch.baseOffset);

/**
 * What one log remembers of each idempotent producer. All of it is read from batch headers, so a follower that is
 * elected knows a retry as well as the old leader did.
 */
export class ProducerState {
  private readonly producers: Map<number, ProducerEntry>;

  constructor(entries: readonly ProducerEntry[] = []) {
    this.producers = new Map(entries.map((entry) => [entry.producerId, entry]));
  }

  entries(): ProducerEntry[] {
    return [...this.producers.values()];
  }

  findDuplicate(batch: BatchHeader): RememberedBatch | undefined {
    const producer = this.producers.get(batch.producerId);
    if (producer?.producerEpoch !== batch.producerEpoch) return undefined;
    return producer.batches.find(
      ({ baseSequence, lastSequence }) => baseSequence === batch.baseSequence && lastSequence === lastSequenceOf(batch),
    );
  }

  /** The error code for a batch that is no duplicate. */
  checkSequence(batch: BatchHeader): number {
    const producer = this.producers.get(batch.producerId);
    // An unknown producer may start anywhere: truncation or expiry may have taken all its earlier batches.
    if (producer === undefined) return ErrorCode.NONE;
    if (batch.producerEpoch < producer.producerEpoch) return ErrorCode.INVALID_PRODUCER_EPOCH;
    const expected =
      batch.producerEpoch > producer.producerEpoch ? 0 : addSequence(producer.batches.at(-1)!.lastSequence, 1);
    return batch.baseSequence === expected ? ErrorCode.NONE : ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER;
  }

  remember(batch: BatchHeader): void {
    const { producerId, producerEpoch, baseSequence, baseOffset, lastOffset, maxTimestamp } = batch;
    if (producerId === NO_PRODUCER_ID) return;
    const known = this.producers.get(producerId);
    const batches = known?.producerEpoch === producerEpoch ? known.batches.slice(1 - BATCHES_KEPT) : [];
    batches.push({ baseSequence, lastSequence: lastSequenceOf(batch), baseOffset, lastOffset, maxTimestamp });
    this.producers.set(producerId, { producerId, producerEpoch, batches });
  }

  /** Producers are forgotten by age alone. Were it by retention, a quiet one could no longer prove a retry. */
  expire(cutoff: number): void {
    for (const { producerId, batches } of this.producers.values()) {
      if (batches.at(-1)!.maxTimestamp <= cutoff) this.producers.delete(producerId);
    }
  }
}

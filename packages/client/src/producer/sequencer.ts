import { addSequence } from "@tidemark/protocol";
import type { ProducerBatch } from "./batch.ts";

const MAX_EPOCH = 32_767;

export interface ProducerIdProvider {
  /**
   * Returns the producer's id. If that is `spent`, whose epochs have run out, it fetches a new id, and returns
   * undefined meanwhile.
   */
  get(spent: number): number | undefined;
}

/** Numbers one partition's batches, so that the leader can tell a retry from a new batch, and notice a gap. */
export interface Numbering {
  /**
   * Gets ready to number batches, and returns false if that is not possible yet. Call it only while nothing is in
   * flight.
   */
  prepare(unanswered: readonly ProducerBatch[]): boolean;
  number(batch: ProducerBatch): void;
  acknowledge(batch: ProducerBatch): void;
  /**
   * Called when the leader lacks earlier batches that the producer no longer has. Returns whether the numbering can
   * start again, so that a retry may succeed.
   */
  reportGap(): boolean;
}

/**
 * Numbers the batches of an idempotent producer. Outside transactions the producer raises its own epoch, separately for
 * each partition.
 */
export class Sequencer implements Numbering {
  private producerId = -1;
  private producerEpoch = MAX_EPOCH;
  private next = 0;
  private acknowledgedUpTo = 0;
  /** Whether the leader would refuse the next number. If so, the numbers start again from 0 under a higher epoch. */
  private broken = true;

  constructor(private readonly ids: ProducerIdProvider) {}

  /**
   * Starts the numbers again under a higher epoch if that is needed. Returns false while it waits for a producer id.
   */
  prepare(unanswered: readonly ProducerBatch[]): boolean {
    // A batch that failed for good may have left a gap in the numbers, and the leader refuses every batch after a gap.
    if (unanswered.length === 0 && this.acknowledgedUpTo !== this.next) this.broken = true;
    if (!this.broken) return true;
    if (this.producerEpoch < MAX_EPOCH) this.producerEpoch++;
    else {
      const id = this.ids.get(this.producerId);
      if (id === undefined) return false;
      this.producerId = id;
      this.producerEpoch = 0;
    }
    this.broken = false;
    this.next = this.acknowledgedUpTo = 0;
    for (const batch of unanswered) this.number(batch);
    return true;
  }

  number(batch: ProducerBatch): void {
    batch.number({ producerId: this.producerId, producerEpoch: this.producerEpoch, baseSequence: this.next });
    this.next = addSequence(this.next, batch.records.recordCount);
  }

  acknowledge({ sequence, records }: ProducerBatch): void {
    // A retry can be acknowledged after a later batch was, and must not move `acknowledgedUpTo` back.
    if (this.acknowledgedUpTo !== this.next) {
      this.acknowledgedUpTo = addSequence(sequence.baseSequence, records.recordCount);
    }
  }

  reportGap(): boolean {
    return (this.broken = true);
  }
}

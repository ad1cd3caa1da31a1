import { addSequence } from "@tidemark/protocol";
import type { Batch } from "./batch.ts";

const MAX_EPOCH = 32_767;

export interface ProducerIds {
  /** The producer's id, unless it is `spent`. Undefined while a new one is being fetched. */
  get(spent: number): number | undefined;
}

/** Numbers one partition's batches, so that the leader can tell a retry from a new batch, and notice a gap. */
export interface Numbering {
  /** Nothing may be in flight. False while no batch can be numbered. */
  prepare(unanswered: readonly Batch[]): boolean;
  number(batch: Batch): void;
  acknowledge(batch: Batch): void;
  /** The leader lacks batches from before the oldest unanswered one, which we no longer have. False if that is final. */
  reportGap(): boolean;
}

/** Outside transactions a producer chooses its own epochs, one series for each partition. */
export class Sequencer implements Numbering {
  private producerId = -1;
  private producerEpoch = MAX_EPOCH;
  private next = 0;
  private acknowledgedUpTo = 0;
  /** The leader will not take these numbers, so they start again from 0 under a higher epoch. */
  private broken = true;

  constructor(private readonly ids: ProducerIds) {}

  /** Mends the numbering if it needs that. False while it waits for a producer id. */
  prepare(unanswered: readonly Batch[]): boolean {
    // A batch that failed for good may have left a hole, which the leader would never let us past.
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

  number(batch: Batch): void {
    batch.number({ producerId: this.producerId, producerEpoch: this.producerEpoch, baseSequence: this.next });
    this.next = addSequence(this.next, batch.records.recordCount);
  }

  acknowledge({ sequence, records }: Batch): void {
    // A retry can be acknowledged after a later batch was, and must not move the mark back.
    if (this.acknowledgedUpTo !== this.next) {
      this.acknowledgedUpTo = addSequence(sequence.baseSequence, records.recordCount);
    }
  }

  reportGap(): boolean {
    return (this.broken = true);
  }
}

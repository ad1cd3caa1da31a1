import { BatchBuilder, NOT_IDEMPOTENT, setProducerSequence } from "@tidemark/protocol";
import type { Codec, ProducerSequence, TopicPartition } from "@tidemark/protocol";
import type { ProduceError } from "./errors.ts";
import type { RecordMetadata } from "./record.ts";

/** Records for one partition that are sent, retried and answered together. */
export class ProducerBatch {
  readonly records: BatchBuilder;
  /** The encoded batch. It is set when the batch is first sent. */
  bytes: Buffer | undefined;
  sequence = NOT_IDEMPOTENT;
  attempts = 0;
  inFlight = false;
  retryAt = 0;
  lastError: string | undefined;
  /** Whether any attempt may have been appended. It stays true even if a later attempt is refused. */
  inDoubt = false;
  /** Whether the application has been given its result. An attempt may still be in flight. */
  settled = false;
  readonly baseOffset: Promise<number>;
  private resolve!: (baseOffset: number) => void;
  private reject!: (error: ProduceError) => void;
  private readonly nextResult: (baseOffset: number) => RecordMetadata;

  constructor(
    { topic, partition }: TopicPartition,
    readonly createdAt: number,
    capacity: number,
    private readonly codec: Codec = "none",
  ) {
    this.records = new BatchBuilder(capacity);
    this.baseOffset = new Promise((resolve, reject) => {
      this.resolve = resolve;
      this.reject = reject;
    });
    // A promise runs its callbacks in the order in which they were added. So all the records can share one callback,
    // which counts up to give each its offset.
    let index = 0;
    this.nextResult = (baseOffset) => ({ topic, partition, offset: baseOffset < 0 ? -1 : baseOffset + index++ });
  }

  get mayHaveBeenWritten(): boolean {
    return this.inDoubt || this.inFlight;
  }

  /** Returns the result of the record that was added last. Call it once for each record. */
  result(): Promise<RecordMetadata> {
    return this.baseOffset.then(this.nextResult);
  }

  /** Encodes the batch with this producer id, epoch and sequence number, or gives the encoded batch new ones. */
  number(sequence: ProducerSequence): void {
    this.sequence = sequence;
    if (this.bytes === undefined) return void (this.bytes = this.records.finish(sequence, this.codec));
    // Change a copy, since a socket may still hold the old bytes.
    this.bytes = Buffer.from(this.bytes);
    setProducerSequence(this.bytes, sequence);
  }

  settle(outcome: number | ProduceError): void {
    this.settled = true;
    if (typeof outcome === "number") this.resolve(outcome);
    else this.reject(outcome);
  }
}

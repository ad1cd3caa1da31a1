import type { ProducerConfig } from "@tidemark/metadata";
import { ErrorCode, errorName, isRetriable, NOT_IDEMPOTENT, partitionName } from "@tidemark/protocol";
import type { ProducerBatch } from "./batch.ts";
import { DEDUPLICATION_WINDOW } from "./config.ts";
import { attemptError, wasRefusedBeforeAppend, type ProduceError } from "./errors.ts";
import type { Numbering } from "./sequencer.ts";

const isInFlight = (batch: ProducerBatch): boolean => batch.inFlight;

/** One partition's batches, and the rules for which may be sent next and what each answer means. It does no I/O. */
export class PartitionQueue {
  /** The batches that have never been sent, oldest first. The last one may still take records. */
  readonly unsent: ProducerBatch[] = [];
  /** The batches that have been sent, and are now in flight or waiting for a retry, oldest first. */
  readonly sent: ProducerBatch[] = [];
  /**
   * With `excuseQueueing`, the time until which the batches only waited for their turn at a working leader.
   * `delivery.timeout.ms` runs from then.
   */
  queuedUntil = 0;
  /** Whether the latest attempt to end was a failure. */
  isFailing = false;
  private leaderEpoch = -1;
  /** Whether the last answer from the current leader was an acknowledgement. */
  private flowing = false;

  constructor(
    readonly topic: string,
    readonly partition: number,
    private readonly config: ProducerConfig,
    /** The sequencer is undefined without idempotence. */
    private readonly sequencer: Numbering | undefined,
    private readonly onSettled: (batch: ProducerBatch) => void,
  ) {}

  /** Returns the batch to send next, or undefined if the partition must first wait for an answer or a producer id. */
  next(leaderEpoch: number): ProducerBatch | undefined {
    const { sent, unsent, sequencer } = this;
    if (leaderEpoch !== this.leaderEpoch) this.flowing = false;
    this.leaderEpoch = leaderEpoch;
    if (sent.length + unsent.length === 0) return undefined;
    if (!sent.some(isInFlight)) return sequencer?.prepare(sent) === false ? undefined : (sent[0] ?? unsent[0]);
    if (this.config["max.in.flight.requests.per.connection"] === 1) return undefined;
    // Without sequence numbers, a retry goes out after the later batches that were in flight, so the log gets them out
    // of order.
    if (!sequencer) return sent.find((batch) => !batch.inFlight) ?? unsent[0];
    // A leader accepts any sequence number from a producer that it does not know. If it refused batch 0 and accepted
    // batch 1, the log would get them out of order. So batches go one at a time until one is acknowledged, and retries
    // always go one at a time.
    const mayOverlap = this.flowing && sent.every((batch) => batch.inFlight && batch.attempts === 1);
    return mayOverlap && sent.length < DEDUPLICATION_WINDOW ? unsent[0] : undefined;
  }

  /**
   * Returns when a batch may be sent. A retry waits for its back-off, and a new batch until it is full or `linger.ms`
   * has passed.
   */
  dueAt(batch: ProducerBatch): number {
    if (batch.attempts > 0) return batch.retryAt;
    const isFull = this.unsent.length > 1 || batch.records.size >= this.config["batch.size"];
    return isFull ? 0 : batch.createdAt + this.config["linger.ms"];
  }

  startAttempt(batch: ProducerBatch): void {
    batch.inFlight = true;
    if (batch.attempts++ > 0) return;
    this.sent.push(this.unsent.shift()!);
    if (this.sequencer) this.sequencer.number(batch);
    else batch.number(NOT_IDEMPOTENT);
  }

  acknowledge(batch: ProducerBatch, baseOffset: number): void {
    batch.inFlight = false;
    this.flowing = true;
    this.isFailing = false;
    this.sequencer?.acknowledge(batch);
    this.finish(batch, baseOffset);
  }

  failAttempt(batch: ProducerBatch, errorCode: number, now: number): void {
    const code = errorName(errorCode);
    batch.inFlight = this.flowing = false;
    this.isFailing = true;
    batch.lastError = code;
    batch.inDoubt ||= !wasRefusedBeforeAppend(code);
    batch.retryAt = now + this.config["retry.backoff.ms"];

    const outOfOrder =
      errorCode === ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER || errorCode === ErrorCode.UNKNOWN_PRODUCER_ID;
    // An out-of-order batch is retried in two cases: an earlier batch is still waiting for its own retry, or the
    // sequencer can number the batches anew.
    const isMendable = outOfOrder && (batch !== this.sent[0] || this.sequencer?.reportGap() !== false);
    const mayRetry = (isMendable || isRetriable(errorCode)) && batch.attempts <= this.config.retries;
    if (batch.settled || !mayRetry) this.finish(batch, attemptError(code, partitionName(this), batch.inDoubt));
  }

  /** The batch that has waited longest for its result. */
  oldest(): ProducerBatch | undefined {
    return this.sent.find((batch) => !batch.settled) ?? this.unsent[0];
  }

  /** Gives the application its result. A batch in flight keeps its place until that attempt ends. */
  finish(batch: ProducerBatch, outcome: number | ProduceError): void {
    if (batch.attempts === 0) this.unsent.shift();
    else if (!batch.inFlight) this.sent.splice(this.sent.indexOf(batch), 1);
    if (batch.settled) return;
    batch.settle(outcome);
    this.onSettled(batch);
  }
}

import type { ProducerConfig } from "@tidemark/metadata";
import { ErrorCode, errorName, isRetriable, NOT_IDEMPOTENT, partitionName } from "@tidemark/protocol";
import type { Batch } from "./batch.ts";
import { DEDUPLICATION_WINDOW } from "./config.ts";
import { attemptError, wasRefusedBeforeAppend, type ProduceError } from "./errors.ts";
import type { Numbering } from "./sequencer.ts";

const isInFlight = (batch: Batch): boolean => batch.inFlight;

/** One partition's batches, and the rules for which may be sent next and what each answer means. It does no I/O. */
export class PartitionQueue {
  /** Oldest first. The last one may still take records. */
  readonly unsent: Batch[] = [];
  /** Sent at least once, and now in flight or waiting for a retry. Oldest first. */
  readonly sent: Batch[] = [];
  /** Up to when its batches only waited for their turn at a leader that was serving. */
  queuedUntil = 0;
  /** The last attempt that ended did so in an error. */
  isFailing = false;
  private leaderEpoch = -1;
  /** The last thing heard from this leader was an acknowledgement. */
  private flowing = false;

  constructor(
    readonly topic: string,
    readonly partition: number,
    private readonly config: ProducerConfig,
    /** Undefined without idempotence. */
    private readonly sequencer: Numbering | undefined,
    private readonly onSettled: (batch: Batch) => void,
  ) {}

  /** The batch whose turn it is, unless it has to wait for an answer. */
  next(leaderEpoch: number): Batch | undefined {
    const { sent, unsent, sequencer } = this;
    if (leaderEpoch !== this.leaderEpoch) this.flowing = false;
    this.leaderEpoch = leaderEpoch;
    if (sent.length + unsent.length === 0) return undefined;
    if (!sent.some(isInFlight)) return sequencer?.prepare(sent) === false ? undefined : (sent[0] ?? unsent[0]);
    if (this.config["max.in.flight.requests.per.connection"] === 1) return undefined;
    // Without sequence numbers, a retry simply follows the later batches that were in flight: they change places.
    if (!sequencer) return sent.find((batch) => !batch.inFlight) ?? unsent[0];
    // A leader takes any first sequence from a producer that it does not know. If it refused batch 0 and took batch
    // 1, they would change places, so batches go one at a time until one is acknowledged. So do retries.
    const mayOverlap = this.flowing && sent.every((batch) => batch.inFlight && batch.attempts === 1);
    return mayOverlap && sent.length < DEDUPLICATION_WINDOW ? unsent[0] : undefined;
  }

  /** When the batch that `next` gave may go: after its back-off, or once it is full or has lingered. */
  dueAt(batch: Batch): number {
    if (batch.attempts > 0) return batch.retryAt;
    const isFull = this.unsent.length > 1 || batch.records.size >= this.config["batch.size"];
    return isFull ? 0 : batch.createdAt + this.config["linger.ms"];
  }

  startAttempt(batch: Batch): void {
    batch.inFlight = true;
    if (batch.attempts++ > 0) return;
    this.sent.push(this.unsent.shift()!);
    if (this.sequencer) this.sequencer.number(batch);
    else batch.number(NOT_IDEMPOTENT);
  }

  acknowledge(batch: Batch, baseOffset: number): void {
    batch.inFlight = false;
    this.flowing = true;
    this.isFailing = false;
    this.sequencer?.acknowledge(batch);
    this.finish(batch, baseOffset);
  }

  failAttempt(batch: Batch, errorCode: number, now: number): void {
    const code = errorName(errorCode);
    batch.inFlight = this.flowing = false;
    this.isFailing = true;
    batch.lastError = code;
    batch.inDoubt ||= !wasRefusedBeforeAppend(code);
    batch.retryAt = now + this.config["retry.backoff.ms"];

    const outOfOrder =
      errorCode === ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER || errorCode === ErrorCode.UNKNOWN_PRODUCER_ID;
    // Behind a batch that awaits its retry, out of order is only to be expected.
    const isMendable = outOfOrder && (batch !== this.sent[0] || this.sequencer?.reportGap() !== false);
    const mayRetry = (isMendable || isRetriable(errorCode)) && batch.attempts <= this.config.retries;
    if (batch.settled || !mayRetry) this.finish(batch, attemptError(code, partitionName(this), batch.inDoubt));
  }

  /** The batch that has waited longest for its result. */
  oldest(): Batch | undefined {
    return this.sent.find((batch) => !batch.settled) ?? this.unsent[0];
  }

  /** Gives the application its result. A batch in flight keeps its place until that attempt ends. */
  finish(batch: Batch, outcome: number | ProduceError): void {
    if (batch.attempts === 0) this.unsent.shift();
    else if (!batch.inFlight) this.sent.splice(this.sent.indexOf(batch), 1);
    if (batch.settled) return;
    batch.settle(outcome);
    this.onSettled(batch);
  }
}

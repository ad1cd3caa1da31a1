import type { ProducerConfig, producerConfigs } from "@tidemark/metadata";
import { partitionName, Produce, type TopicPartition } from "@tidemark/protocol";
import { BadInputError, Signal, type Environment, type Timer } from "@tidemark/runtime";
import { Brokers } from "../brokers.ts";
import type { Commit, GroupMetadata } from "../consumer/coordinator.ts";
import { checkTopicName, checkWhole, type KafkaError } from "../errors.ts";
import { MetadataCache } from "../metadata-cache.ts";
import type { ClientOptions } from "../options.ts";
import { Accumulator } from "./accumulator.ts";
import { resolveProducerConfig } from "./config.ts";
import { BrokerError, BufferFullError, DeliveryTimeoutError, ProducerClosedError } from "./errors.ts";
import { ProduceError, RecordTooLargeError, UnknownTopicError } from "./errors.ts";
import type { PartitionQueue } from "./partition-queue.ts";
import { ProducerIdSource } from "./producer-ids.ts";
import { measureRecord, type ProducerRecord, type RecordMetadata } from "./record.ts";
import { Sender } from "./sender.ts";
import { Sequencer, type Numbering } from "./sequencer.ts";
import { TransactionCalls } from "./transaction-calls.ts";
import { Transactions } from "./transactions.ts";
import { WaitingRoom, type WaitingSend } from "./waiting-room.ts";

export type ProducerOptions = Omit<ClientOptions<typeof producerConfigs>, "acks"> & {
  readonly acks?: 0 | 1 | -1 | "all" | (string & {});
  /**
   * Called for each failed attempt at a batch, whether or not a retry follows. `errorName` is Kafka's name for the
   * error.
   */
  readonly onAttemptError?: (errorName: string, recordCount: number, topic: string) => void;
  /**
   * Keeps records from timing out while they only wait in line. Kafka's time-outs run from the send, so the backlog for
   * a slow or throttling leader fails although nothing is wrong. With this option, `delivery.timeout.ms` starts again
   * whenever the leader takes a request and the partition has no error, and `max.block.ms` limits only the wait for
   * metadata.
   */
  readonly excuseQueueing?: boolean;
};

/**
 * Writes records. A record joins a batch (`Accumulator`), waits its turn (`PartitionQueue`) and goes out (`Sender`).
 */
export class Producer {
  private readonly config: ProducerConfig;
  private readonly brokers: Brokers;
  private readonly metadata: MetadataCache;
  private readonly ids: ProducerIdSource;
  private readonly accumulator: Accumulator;
  private readonly sender: Sender;
  private readonly transactions: Transactions | undefined;
  private readonly waiting = new WaitingRoom();
  private readonly progress: Signal;
  private readonly maxRecordSize: number;
  private readonly excuseQueueing: boolean;
  private soon: Timer | undefined;
  private alarm: { at: number; timer: Timer } | undefined;
  private flushes = 0;
  private closing = false;

  constructor(
    private readonly env: Environment,
    { bootstrapServers, onAttemptError, excuseQueueing = false, ...settings }: ProducerOptions,
  ) {
    const wake = (): void => this.wake();
    const config = (this.config = resolveProducerConfig(settings));
    this.brokers = new Brokers(env, bootstrapServers, config);
    this.metadata = new MetadataCache(env, this.brokers, config, wake);
    this.ids = new ProducerIdSource(env, this.brokers, wake, (error) => this.giveUp(error));
    if (config["transactional.id"] !== "") {
      this.transactions = new Transactions(env, new TransactionCalls(env, config, this.brokers), {
        wake,
        flush: () => this.flush(),
        dropUnsent: () => this.dropUnsent(),
        giveUp: (error) => this.giveUp(error),
      });
    }
    const numberingOf = (partition: TopicPartition): Numbering | undefined =>
      this.transactions?.numbering(partition) ?? (config["enable.idempotence"] ? new Sequencer(this.ids) : undefined);
    this.accumulator = new Accumulator(env, config, this.metadata, numberingOf, wake);
    this.excuseQueueing = excuseQueueing;
    const onServed = excuseQueueing ? (broker: number, until: number): void => this.excuse(broker, until) : undefined;
    const onRefused = (broker: number, error: KafkaError): void => this.giveUp(error, broker);
    this.sender = new Sender(env, config, this.brokers, this.metadata, {
      wake,
      produceApi: () => this.transactions?.calls.inVersion(Produce) ?? Produce,
      onServed,
      onRefused,
      onAttemptError,
    });
    this.progress = new Signal(env.clock);
    this.maxRecordSize = Math.min(config["max.request.size"], config["buffer.memory"]);
  }

  /** Resolves once the write is acknowledged as `acks` asks. Rejects with a `ProduceError`. */
  send(record: ProducerRecord): Promise<RecordMetadata> {
    if (!this.transactions) return this.enqueue(record);
    try {
      return this.transactions.include(() => this.enqueue(record));
    } catch (error) {
      const { code = "INVALID_TXN_STATE", message } = error as Partial<KafkaError>;
      return Promise.reject(new ProduceError(code, message!, false));
    }
  }

  /**
   * Takes over the `transactional.id`. Any earlier producer with that id is fenced, and its open transaction is
   * aborted.
   */
  async initTransactions(): Promise<void> {
    await this.transactional.init();
  }

  beginTransaction(): void {
    this.transactional.begin();
  }

  /** Commits a group's offsets if and when the transaction commits. Each is the next offset to read. */
  async sendOffsetsToTransaction(offsets: readonly Commit[], group: GroupMetadata): Promise<void> {
    if (!Array.isArray(offsets) || typeof group?.groupId !== "string") {
      throw new BadInputError("Give sendOffsetsToTransaction a list of offsets, and consumer.groupMetadata().");
    }
    for (const { topic, partition, offset } of offsets) {
      checkTopicName(topic);
      checkWhole("A partition", partition);
      checkWhole("An offset", offset, Number.MAX_SAFE_INTEGER);
    }
    await this.transactional.sendOffsets(offsets, group);
  }

  /** Waits for the transaction's sends, and commits if they all succeeded. Rejects with a `TransactionError`. */
  async commitTransaction(): Promise<void> {
    await this.transactional.commit();
  }

  /** Aborts the transaction. Sends that have not gone out yet fail. Rejects with a `TransactionError`. */
  async abortTransaction(): Promise<void> {
    await this.transactional.abort();
  }

  /** Resolves once no send waits for metadata or buffer space. Await it between bursts to keep memory bounded. */
  async ready(): Promise<void> {
    await this.progress.until(() => this.waiting.isEmpty);
  }

  /** Resolves once every earlier send has succeeded or failed. */
  async flush(): Promise<void> {
    this.flushes++;
    this.wake();
    await this.ready();
    const batches = [...this.accumulator.active].flatMap((queue) => [...queue.sent, ...queue.unsent]);
    await Promise.allSettled(batches.map((batch) => batch.baseOffset));
    this.flushes--;
  }

  /** Waits for the earlier sends, and closes the connections. With `force`, unanswered sends fail at once instead. */
  async close({ force = false } = {}): Promise<void> {
    this.closing = true;
    if (!force) {
      await this.flush();
      await this.sender.awaitUnacknowledged();
    }
    this.brokers.close();
    this.sender.close();
    this.transactions?.calls.close();
    this.soon?.cancel();
    this.alarm?.timer.cancel();
    const closed = (inDoubt: boolean): ProducerClosedError =>
      new ProducerClosedError("CLOSED", "The producer was closed before the answer came.", inDoubt);
    const neverSent = closed(false);
    this.waiting.rejectAll(neverSent);
    for (const queue of this.accumulator.active) {
      for (let batch; (batch = queue.oldest());)
        queue.finish(batch, batch.mayHaveBeenWritten ? closed(true) : neverSent);
    }
    this.progress.notify();
  }

  private get transactional(): Transactions {
    if (!this.transactions) throw new BadInputError("Only a producer with a transactional.id has transactions.");
    return this.transactions;
  }

  private enqueue(record: ProducerRecord): Promise<RecordMetadata> {
    try {
      if (this.closing) throw new ProducerClosedError("CLOSED", "The producer is closed.", false);
      const size = measureRecord(record);
      if (size > this.maxRecordSize) throw this.tooLarge(size);
      const result = this.waiting.has(record.topic) ? undefined : this.accumulator.append(record, size);
      if (result) return result;
      this.wake();
      const timestamp = record.timestamp ?? this.env.clock.now();
      return this.waiting.add({ ...record, timestamp }, size, this.env.clock.monotonic() + this.config["max.block.ms"]);
    } catch (error) {
      return Promise.reject(error);
    }
  }

  private async dropUnsent(): Promise<void> {
    const aborted = new ProduceError("TRANSACTION_ABORTED", "The transaction was aborted.", false);
    const { active } = this.accumulator;
    this.waiting.rejectAll(aborted);
    for (const queue of active) while (queue.unsent[0]) queue.finish(queue.unsent[0], aborted);
    this.wake();
    await this.progress.until(() => active.size === 0 || this.brokers.closed);
  }

  /**
   * Schedules `run` for after the current turn of the event loop, so that the records sent in one turn share batches
   * even without `linger.ms`.
   */
  private wake(): void {
    if (!this.brokers.closed) this.soon ??= this.env.clock.setTimer(0, () => this.run());
  }

  /**
   * Fails the batches that have timed out, admits waiting sends, sends what is due, and sets the timer for the next
   * run.
   */
  private run(): void {
    const now = this.env.clock.monotonic();
    const { active } = this.accumulator;
    for (const queue of active) this.expire(queue, now);
    let next = this.waiting.release((send) => this.admit(send, now));
    this.soon = undefined;
    if (active.size > 0) this.metadata.refreshIfOld(now);
    next = Math.min(next, this.sender.drain(active, now, this.flushes > 0 || !this.waiting.isEmpty));
    for (const queue of active) next = Math.min(next, this.deadlineOf(queue));
    this.setAlarm(next, now);
    this.progress.notify();
  }

  /**
   * Sets the timer for the next `run`. Running too early does no harm, so a timer is replaced only by an earlier one.
   * An idle producer has no timer.
   */
  private setAlarm(at: number, now: number): void {
    if (this.alarm && this.alarm.at <= at && at !== Infinity) return;
    this.alarm?.timer.cancel();
    const ring = (): void => {
      this.alarm = undefined;
      this.wake();
    };
    this.alarm = at === Infinity ? undefined : { at, timer: this.env.clock.setTimer(Math.ceil(at - now), ring) };
  }

  private deadlineOf(queue: PartitionQueue): number {
    return Math.max(queue.oldest()?.createdAt ?? Infinity, queue.queuedUntil) + this.config["delivery.timeout.ms"];
  }

  /** Restarts the delivery time-out of the partitions that this broker leads and that have no error. */
  private excuse(broker: number, until: number): void {
    for (const queue of this.accumulator.active) {
      if (this.metadata.leader(queue)?.id === broker && !queue.isFailing) queue.queuedUntil = until;
    }
  }

  /** Fails the batches of the partitions that `broker` leads, or all batches if no broker is given. */
  private giveUp({ code, message }: KafkaError, broker?: number): void {
    for (const queue of this.accumulator.active) {
      if (broker !== undefined && this.metadata.leader(queue)?.id !== broker) continue;
      for (let batch; (batch = queue.oldest());)
        queue.finish(batch, new BrokerError(code, message, batch.mayHaveBeenWritten));
    }
  }

  private expire(queue: PartitionQueue, now: number): void {
    while (this.deadlineOf(queue) <= now) {
      const batch = queue.oldest()!;
      const why = batch.lastError
        ? `The last attempt ended in ${batch.lastError}.`
        : (this.ids.problem ?? this.metadata.explain(queue.topic, queue.partition));
      const limit = `delivery.timeout.ms (${this.config["delivery.timeout.ms"]})`;
      const message = `Cannot write to ${partitionName(queue)} within ${limit}. ${why}`;
      queue.finish(batch, new DeliveryTimeoutError("DELIVERY_TIMEOUT", message, batch.mayHaveBeenWritten));
    }
    if (queue.sent.length + queue.unsent.length === 0) this.accumulator.active.delete(queue);
  }

  /** Moves a waiting send into a batch, or fails it. Returns false if the send must go on waiting. */
  private admit(send: WaitingSend, now: number): boolean {
    const { record, size, resolve, reject } = send;
    const result = this.accumulator.append(record, size);
    if (result) {
      resolve(result);
      return true;
    }
    const known = this.accumulator.knowsPartition(record);
    if (!known) this.metadata.refresh();
    // The wait for buffer space needs no limit, since the batches that fill the buffer will succeed or time out.
    if (known && this.excuseQueueing) send.deadline = now + this.config["delivery.timeout.ms"];
    const refusal = this.metadata.refusalOf(record.topic);
    if (!known && refusal) {
      reject(new BrokerError(refusal.code, refusal.message, false));
      return true;
    }
    if (now < send.deadline) return false;
    const failed = `Cannot write to ${record.topic} within max.block.ms (${this.config["max.block.ms"]}).`;
    if (known) reject(new BufferFullError("BUFFER_FULL", `${failed} buffer.memory is full.`, false));
    else {
      const why = this.metadata.explain(record.topic, record.partition);
      reject(new UnknownTopicError("UNKNOWN_TOPIC_OR_PARTITION", `${failed} ${why}`, false));
    }
    return true;
  }

  private tooLarge(size: number): RecordTooLargeError {
    const limit = size > this.config["max.request.size"] ? "max.request.size" : "buffer.memory";
    const message = `The record needs up to ${size} bytes, and ${limit} is ${this.config[limit]}.`;
    return new RecordTooLargeError("MESSAGE_TOO_LARGE", message, false);
  }
}

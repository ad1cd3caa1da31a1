import { partitionName, type ProducerConfig, type producerConfigs } from "@tidemark/protocol";
import { Signal, type Environment, type Timer } from "@tidemark/runtime";
import { Brokers } from "../brokers.ts";
import { MetadataCache } from "../metadata-cache.ts";
import type { ClientOptions } from "../options.ts";
import { Accumulator } from "./accumulator.ts";
import { resolveProducerConfig } from "./config.ts";
import { BufferFullError, DeliveryTimeoutError, ProducerClosedError } from "./errors.ts";
import { RecordTooLargeError, UnknownTopicError } from "./errors.ts";
import type { PartitionQueue } from "./partition-queue.ts";
import { ProducerIdSource } from "./producer-ids.ts";
import { measureRecord, type ProducerRecord, type RecordMetadata } from "./record.ts";
import { Sender } from "./sender.ts";
import { WaitingRoom, type WaitingSend } from "./waiting-room.ts";

export type ProducerOptions = Omit<ClientOptions<typeof producerConfigs>, "acks"> & {
  readonly acks?: 0 | 1 | -1 | "all" | (string & {});
  /** Told of each failed attempt at a batch, by Kafka's name for the error, whether or not a retry follows. */
  readonly onAttemptError?: (errorName: string, recordCount: number) => void;
};

/** Writes records. A record joins a batch (`Accumulator`), waits its turn (`PartitionQueue`) and goes out (`Sender`). */
export class Producer {
  private readonly config: ProducerConfig;
  private readonly brokers: Brokers;
  private readonly metadata: MetadataCache;
  private readonly ids: ProducerIdSource;
  private readonly accumulator: Accumulator;
  private readonly sender: Sender;
  private readonly waiting = new WaitingRoom();
  private readonly progress: Signal;
  private readonly maxRecordSize: number;
  private soon: Timer | undefined;
  private alarm: { at: number; timer: Timer } | undefined;
  private flushes = 0;
  private closing = false;

  constructor(
    private readonly env: Environment,
    { bootstrapServers, onAttemptError, ...settings }: ProducerOptions,
  ) {
    const wake = (): void => this.wake();
    const config = (this.config = resolveProducerConfig(settings));
    this.brokers = new Brokers(env, bootstrapServers, config);
    this.metadata = new MetadataCache(env, this.brokers, config, wake);
    this.ids = new ProducerIdSource(env, this.brokers, wake);
    this.accumulator = new Accumulator(env, config, this.metadata, this.ids, wake);
    this.sender = new Sender(env, config, this.brokers, this.metadata, { wake, onAttemptError });
    this.progress = new Signal(env.clock);
    this.maxRecordSize = Math.min(config["max.request.size"], config["buffer.memory"]);
  }

  /** Resolves once the write is acknowledged as `acks` asks. Rejects with a `ProduceError`. */
  send(record: ProducerRecord): Promise<RecordMetadata> {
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

  /** Flushes first. With `force`, unanswered sends fail at once instead. */
  async close({ force = false } = {}): Promise<void> {
    this.closing = true;
    if (!force) {
      await this.flush();
      await this.sender.awaitUnacknowledged();
    }
    this.brokers.close();
    this.sender.close();
    this.soon?.cancel();
    this.alarm?.timer.cancel();
    const closed = (inDoubt: boolean): ProducerClosedError =>
      new ProducerClosedError("CLOSED", "The producer was closed before the answer came.", inDoubt);
    const neverSent = closed(false);
    this.waiting.release((send) => {
      send.reject(neverSent);
      return true;
    });
    for (const queue of this.accumulator.active) {
      for (let batch; (batch = queue.oldest());)
        queue.finish(batch, batch.mayHaveBeenWritten ? closed(true) : neverSent);
    }
    this.progress.notify();
  }

  /** Runs after the current turn, so that the records sent in one turn share batches even without `linger.ms`. */
  private wake(): void {
    if (!this.brokers.closed) this.soon ??= this.env.clock.setTimer(0, () => this.run());
  }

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

  /** An alarm that rings too early does no harm, so one is replaced only by an earlier one. An idle producer has none. */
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
    return (queue.oldest()?.createdAt ?? Infinity) + this.config["delivery.timeout.ms"];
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

  /** False if the send must go on waiting. */
  private admit({ record, size, deadline, resolve, reject }: WaitingSend, now: number): boolean {
    const result = this.accumulator.append(record, size);
    if (result) {
      resolve(result);
      return true;
    }
    const known = this.accumulator.knowsPartition(record);
    if (!known) this.metadata.refresh();
    if (now < deadline) return false;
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

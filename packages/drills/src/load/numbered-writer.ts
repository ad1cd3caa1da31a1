import { build } from "hdr-histogram-js";
import { partitionForKey, ProduceError, wasRefusedBeforeAppend, type RecordMetadata } from "@tidemark/client";
import { Column, Outages, BuiltInWriter, type ReportedTransaction, type WriterStats } from "@tidemark/ledger";
import type { Acks } from "@tidemark/metadata";
import type { Clock } from "@tidemark/runtime";
import { Producers } from "./producers.ts";
import { NUMBER_HEADER, type RecordFormat } from "./record-format.ts";
import type { RecordContent } from "./tokens.ts";

const MAX_PENDING_RECORDS = 30_000;
/** Half of a producer's default `buffer.memory`. */
const MAX_PENDING_BYTES = 16 << 20;

interface NumberedWriterOptions {
  readonly topic: string;
  readonly partitions: () => number;
  readonly format: RecordFormat;
}

interface RecordOptions {
  readonly key?: string | undefined;
  readonly value?: string | undefined;
  readonly tombstone?: boolean | undefined;
  readonly partition?: number | undefined;
  readonly producer?: string | undefined;
}

/**
 * Writes numbered records to one topic's partitions in turn, or by their keys, and enters each answer in its ledger.
 */
export class NumberedWriter extends BuiltInWriter {
  /** Like an application whose producer's buffer is full, a load waits while this many records have no answer. */
  readonly maxPending: number;
  /** Called with the producer's answer to each record. */
  onAnswer: ((id: number, answer: RecordMetadata | ProduceError) => void) | undefined;
  /** The values that steps have given, by the numbers of their records. */
  private readonly ownValues: string[] = [];
  private readonly outages = new Outages();
  /** For each record, the index of the producer that sent it. */
  private readonly senders = new Column(Uint8Array);
  private readonly transactions: ReportedTransaction[] = [];
  private readonly errors: Record<string, number> = {};
  /** The errors after which a batch may or may not be in the log. `sent` is how many records had been sent by then. */
  private readonly doubts: { name: string; producer: number; time: number; sent: number }[] = [];
  private readonly latencyMicros = build({ numberOfSignificantValueDigits: 2 });

  constructor(
    clock: Clock,
    readonly producers: Producers,
    private readonly options: NumberedWriterOptions,
  ) {
    super(clock);
    const length = options.format.value(0).length + (options.format.key(0)?.length ?? 0);
    this.maxPending = Math.min(MAX_PENDING_RECORDS, Math.ceil(MAX_PENDING_BYTES / length));
    producers.onAttemptError(options.topic, (name, recordCount, producer) => {
      this.errors[name] = (this.errors[name] ?? 0) + recordCount;
      if (!wasRefusedBeforeAppend(name))
        this.doubts.push({ name, producer, time: clock.now(), sent: this.ledger.size });
    });
  }

  /** Where the next record goes. */
  partitionOf(record: RecordOptions): number {
    if (record.partition !== undefined) return record.partition;
    const key = record.key ?? this.options.format.key(this.ledger.size);
    const partitions = this.options.partitions();
    return key === undefined ? this.ledger.size % partitions : partitionForKey(key, partitions);
  }

  /** Sends the next record. Resolves once the ledger has the answer, whether that is success or failure. */
  async send(record: RecordOptions = {}): Promise<void> {
    const { outages, clock } = this;
    const { topic, format } = this.options;
    const [partition, sentAt] = [this.partitionOf(record), clock.monotonic()];
    const producer = this.producers.named(record.producer);
    const [{ client, index }, id] = [producer, this.ledger.add()];
    const transaction = this.producers.transactions.add(producer, topic, id);
    if (transaction) this.transactions[id] = transaction;
    if (index > 0) this.senders.set(id, index);
    if (record.value !== undefined) this.ownValues[id] = record.value;
    const [key, value] = [record.key ?? format.key(id), record.tombstone ? null : (record.value ?? format.value(id))];
    const isLabelled =
      value !== null && record.value === undefined && (record.key === undefined || value.includes(format.label(id)));
    const own = format.headers(id);
    const headers = isLabelled ? own : [...(own ?? []), { key: NUMBER_HEADER, value: format.label(id) }];
    outages.tried(partition, sentAt);
    const sent = client.send({ topic, partition, key, value, headers });
    const answer = await this.enter(id, partition, sent);
    this.onAnswer?.(id, answer);
    const succeeded = !(answer instanceof ProduceError);
    outages.ended(partition, clock.monotonic(), succeeded);
    if (succeeded) this.latencyMicros.recordValue(Math.round((clock.monotonic() - sentAt) * 1000));
  }

  override valueOf(id: number): string {
    const value = this.ownValues[id] ?? this.options.format.value(id);
    return typeof value === "string" ? value : `${value.toString("base64")} (in Base64)`;
  }

  /** A record in a transaction must survive only if that transaction was committed. */
  isPromised(id: number): boolean {
    return (this.transactions[id]?.outcome ?? "committed") === "committed";
  }

  senderOf(id: number): number {
    return this.senders.get(id);
  }

  acksOf(id: number): Acks {
    return this.producers.all[this.senderOf(id)]!.acks;
  }

  /** The names of the errors that can have made the producer send this record again. */
  doubtsOf(id: number): string[] {
    const met = this.doubts
      .filter((one) => one.producer === this.senderOf(id))
      .filter(({ sent, time }) => sent > id && time <= this.ledger.answeredAt(id));
    return [...new Set(met.map(({ name }) => name))];
  }

  stats(): WriterStats {
    const ms = (percentile: number): number =>
      Math.round(this.latencyMicros.getValueAtPercentile(percentile) / 10) / 100;
    return {
      unavailableMs: this.producers.all.every(({ acks }) => acks === "0") ? null : Math.round(this.outages.longestMs),
      errors: { ...this.errors },
      latencyMs: this.latencyMicros.totalCount === 0 ? null : { p50: ms(50), p99: ms(99) },
    };
  }

  protected numberIn(record: RecordContent): string | Buffer | null | undefined {
    return this.options.format.idIn(record);
  }
}

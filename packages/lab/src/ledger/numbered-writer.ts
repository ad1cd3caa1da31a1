import { ProduceError, Producer, resolveProducerConfig } from "@tidemark/client";
import { wasRefusedBeforeAppend } from "@tidemark/client/producer/errors";
import type { Settings } from "@tidemark/protocol";
import type { Environment } from "@tidemark/runtime";
import { build } from "hdr-histogram-js";
import { Ledger } from "./ledger.ts";
import { Outages } from "./outages.ts";
import type { Writer, WriterStats } from "./writer.ts";

export interface NumberedWriterOptions {
  readonly bootstrapServers: string;
  readonly topic: string;
  readonly partitions: number;
  /** Kafka's producer configs. */
  readonly settings: Settings;
  /** Put before each number, where the topic also holds records of others. */
  readonly prefix?: string;
}

/** Writes the values "0", "1", ... to the partitions in turn, and enters each answer in its ledger. */
export class NumberedWriter implements Writer {
  readonly ledger: Ledger;
  readonly config: NonNullable<Writer["config"]>;
  private readonly producer: Producer;
  private readonly prefix: string;
  private readonly outages = new Outages();
  private readonly errors: Record<string, number> = {};
  private readonly doubts: { name: string; since: number }[] = [];
  private readonly latencyMicros = build({ numberOfSignificantValueDigits: 2 });

  constructor(
    private readonly env: Environment,
    private readonly options: NumberedWriterOptions,
  ) {
    const config = resolveProducerConfig(options.settings);
    const idempotent = config["enable.idempotence"];
    this.config = { acks: config.acks, idempotent, deliveryTimeoutMs: config["delivery.timeout.ms"] };
    this.ledger = new Ledger(env.clock.now());
    this.prefix = options.prefix ?? "";
    this.producer = new Producer(env, {
      ...options.settings,
      bootstrapServers: options.bootstrapServers,
      onAttemptError: (name, recordCount) => {
        this.errors[name] = (this.errors[name] ?? 0) + recordCount;
        if (!wasRefusedBeforeAppend(name) && this.doubts.at(-1)?.name !== name)
          this.doubts.push({ name, since: env.clock.now() });
      },
    });
  }

  /** Sends the next record. Resolves once the ledger has the answer, whether that is success or failure. */
  send(): Promise<void> {
    const { ledger, outages, env } = this;
    const id = ledger.add();
    const partition = id % this.options.partitions;
    const sentAt = env.clock.monotonic();
    outages.tried(partition, sentAt);
    return this.producer.send({ topic: this.options.topic, partition, value: this.valueOf(id) }).then(
      ({ offset }) => {
        const now = env.clock.monotonic();
        ledger.answer(id, "acked", env.clock.now());
        ledger.locate(id, partition, offset);
        outages.ended(partition, now, true);
        this.latencyMicros.recordValue(Math.round((now - sentAt) * 1000));
      },
      (error: unknown) => {
        if (!(error instanceof ProduceError)) throw error;
        ledger.answer(id, error.mayHaveBeenWritten ? "unknown" : "refused", env.clock.now());
        ledger.locate(id, partition, -1);
        outages.ended(partition, env.clock.monotonic(), false);
      },
    );
  }

  valueOf(id: number): string {
    return this.prefix + id;
  }

  identifier(): (value: Buffer | null) => number | undefined {
    return (value) => this.identify(value);
  }

  noteRead(value: Buffer | null, partition: number, offset: number): void {
    const id = this.identify(value);
    if (id !== undefined) this.ledger.markRead(id, partition, offset);
  }

  doubtBefore(time: number): string | undefined {
    return this.doubts.findLast(({ since }) => since < time)?.name;
  }

  stats(): WriterStats {
    const ms = (percentile: number): number =>
      Math.round(this.latencyMicros.getValueAtPercentile(percentile) / 10) / 100;
    return {
      unavailableMs: this.config.acks === "0" ? null : Math.round(this.outages.longestMs),
      errors: { ...this.errors },
      latencyMs: this.latencyMicros.totalCount === 0 ? null : { p50: ms(50), p99: ms(99) },
    };
  }

  /** Records that still wait for an answer fail. */
  close(): Promise<void> {
    return this.producer.close({ force: true });
  }

  private identify(value: Buffer | null): number | undefined {
    const text = value?.toString() ?? "";
    const id = Number(text.slice(this.prefix.length)) >>> 0;
    return id < this.ledger.size && text === this.valueOf(id) ? id : undefined;
  }
}

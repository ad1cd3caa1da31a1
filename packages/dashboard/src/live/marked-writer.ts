import type { ProduceError, Producer, RecordMetadata } from "@tidemark/client";
import { Column, BuiltInWriter, type WriterStats } from "@tidemark/ledger";
import type { Acks } from "@tidemark/metadata";
import { BatchAttribute, type BatchHeader, type StoredRecord, type TopicPartition } from "@tidemark/protocol";
import type { Environment } from "@tidemark/runtime";
import { shorten } from "../picture/shown-bytes.ts";

const ACKS = ["0", "1", "all"] as const;

export interface PageProducer {
  readonly producer: Producer;
  readonly acks: Acks;
  /** True if the producer sends only this record, which therefore cannot be out of order. */
  readonly isForOneRecord?: boolean;
}

/**
 * Writes the page's and the demo's records. Their topic may also hold records of other clients and of earlier runs, so
 * each record is marked with a header that holds its number in the ledger.
 */
export class MarkedWriter extends BuiltInWriter {
  private readonly headerKey: string;
  private readonly acks = new Column(Uint8Array);
  private readonly values: string[] = [];
  private readonly sentAlone = new Set<number>();

  constructor(env: Environment) {
    super(env.clock);
    this.headerKey = `tidemark-${env.random().toString(36).slice(2, 10)}`;
  }

  send(
    { producer, acks, isForOneRecord }: PageProducer,
    to: TopicPartition,
    value: string,
  ): Promise<RecordMetadata | ProduceError> {
    const { topic, partition } = to;
    const id = this.ledger.add();
    this.acks.set(id, ACKS.indexOf(acks));
    this.values[id] = shorten(value);
    if (isForOneRecord) this.sentAlone.add(id);
    const headers = [{ key: this.headerKey, value: String(id) }];
    return this.enter(id, partition, producer.send({ topic, partition, value, headers }));
  }

  acksOf(id: number): Acks {
    return ACKS[this.acks.get(id)]!;
  }

  /** Order is judged only for the demo's producer, number 0, since every other producer sends a single record. */
  senderOf(id: number): number | null {
    return this.sentAlone.has(id) ? null : 0;
  }

  override valueOf(id: number): string {
    return this.values[id]!;
  }

  mayBeIn(batch: Buffer, { attributes }: BatchHeader): boolean {
    return (attributes & BatchAttribute.codec) !== 0 || batch.includes(this.headerKey);
  }

  stats(): WriterStats {
    return { unavailableMs: null, errors: {}, latencyMs: null };
  }

  protected numberIn({ headers }: Pick<StoredRecord, "headers">): Buffer | null | undefined {
    return headers.find(({ key }) => key === this.headerKey)?.value;
  }
}

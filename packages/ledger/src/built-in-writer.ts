import { ProduceError, type RecordMetadata } from "@tidemark/client";
import type { Acks } from "@tidemark/metadata";
import type { StoredRecord } from "@tidemark/protocol";
import type { Clock } from "@tidemark/runtime";
import { Ledger } from "./ledger.ts";
import type { AuditedWriter, WriterStats } from "./audited-writer.ts";

/** One of tidemark's own producers as a writer: a drill's, or the live view's. Each record carries its number. */
export abstract class BuiltInWriter implements AuditedWriter {
  readonly ledger: Ledger;

  constructor(protected readonly clock: Clock) {
    this.ledger = new Ledger(clock.now());
  }

  abstract acksOf(id: number): Acks;
  abstract stats(): WriterStats;
  /** The text in which a record carries its number. */
  protected abstract numberIn(
    record: Pick<StoredRecord, "key" | "value" | "headers">,
  ): string | Buffer | null | undefined;

  valueOf(id: number): string {
    return String(id);
  }

  tokenOf(id: number): number {
    return id;
  }

  tokenIn(record: Pick<StoredRecord, "key" | "value" | "headers">): number | undefined {
    const text = this.numberIn(record)?.toString();
    const id = Number(text) >>> 0;
    return id < this.ledger.size && text === String(id) ? id : undefined;
  }

  identifier(): (token: number) => number {
    return (token) => token;
  }

  noteRead(token: number, partition: number, offset: number): void {
    this.ledger.markRead(token, partition, offset);
  }

  /** Resolves once the ledger has the producer's answer, whether that is success or failure. */
  protected enter(
    id: number,
    partition: number,
    sent: Promise<RecordMetadata>,
  ): Promise<RecordMetadata | ProduceError> {
    const { ledger, clock } = this;
    ledger.locate(id, partition, -1);
    return sent.then(
      (answer) => {
        ledger.answer(id, "acked", clock.now());
        ledger.locate(id, partition, answer.offset);
        return answer;
      },
      (error: unknown) => {
        if (!(error instanceof ProduceError)) throw error;
        ledger.answer(id, error.mayHaveBeenWritten ? "unknown" : "refused", clock.now());
        return error;
      },
    );
  }
}

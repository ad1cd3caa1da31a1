import type { Acks } from "@tidemark/metadata";
import type { BatchHeader, StoredRecord } from "@tidemark/protocol";
import type { Ledger } from "./ledger.ts";

export interface WriterStats {
  /** The longest time in which writes to a partition were tried and none succeeded. It is null with acks=0. */
  readonly unavailableMs: number | null;
  /** How many records were in failed attempts, by the error's name. A record counts again with each retry. */
  readonly errors: Readonly<Record<string, number>>;
  /**
   * The time from sending a record to its acknowledgement. It is null if no record was acknowledged, or if another
   * program did the sending.
   */
  readonly latencyMs: { readonly p50: number; readonly p99: number } | null;
}

/**
 * The sender of the records that a ledger follows: one of tidemark's producers, or another program. An `id` is a
 * record's number in the ledger. A `token` is a number that stands for a record's content, so two records with the same
 * value have the same token. tidemark's own records all differ, so their token is their id.
 */
export interface AuditedWriter {
  readonly ledger: Ledger;
  /** Returns undefined for another program, whose settings tidemark cannot see. */
  acksOf(id: number): Acks | undefined;
  /**
   * Which of several producers sent the record, or null if that producer sent nothing else. Kafka keeps the order of
   * one producer's records, but no order between producers.
   */
  senderOf?(id: number): number | null;
  /**
   * Returns false for a record whose transaction was not reported as committed. Such a record is never counted as lost,
   * even if its write was acknowledged.
   */
  isPromised?(id: number): boolean;
  valueOf(id: number): string;
  tokenOf(id: number): number;
  /** The token of a stored record, or undefined if this writer did not send the record. */
  tokenIn(record: Pick<StoredRecord, "key" | "value" | "headers">): number | undefined;
  /** Returns false if the batch certainly holds no record of this writer, so that it need not be decoded. */
  mayBeIn?(batch: Buffer, header: BatchHeader): boolean;
  /** Returns a function that turns each token met in a log into an id. Each pass over the log needs a new one. */
  identifier(): (token: number) => number;
  /** Notes that a consumer has read a record with this token. */
  noteRead(token: number, partition: number, offset: number): void;
  /** The errors that the producer met while this record waited, and that left open whether it had been written. */
  doubtsOf?(id: number): string[];
  stats(): WriterStats;
}

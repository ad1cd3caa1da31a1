import type { Acks } from "@tidemark/metadata";
import type { BatchHeader, StoredRecord } from "@tidemark/protocol";
import type { Ledger } from "./ledger.ts";

export interface WriterStats {
  /** The longest span in which writes to a partition were tried and none succeeded. Null with acks=0. */
  readonly unavailableMs: number | null;
  /** Records in failed attempts, by the error's name. A record counts again with each retry. */
  readonly errors: Readonly<Record<string, number>>;
  /** From sending to the acknowledgement. Null if there was none, or if another program did the sending. */
  readonly latencyMs: { readonly p50: number; readonly p99: number } | null;
}

/**
 * Whoever writes the records that a ledger follows: a producer of ours, or another program. A token is a number that
 * stands for a record's content. Our own records are all different, so theirs is their number in the ledger.
 */
export interface AuditedWriter {
  readonly ledger: Ledger;
  /** Undefined for another program, whose settings we cannot see. */
  acksOf(id: number): Acks | undefined;
  /**
   * Which of several producers sent it, or null for one that sent nothing else. Kafka keeps the order of each one's
   * records, and none between them.
   */
  senderOf?(id: number): number | null;
  /** False for a record of a transaction that was not reported as committed. Nobody may count on it, acknowledged or not. */
  isPromised?(id: number): boolean;
  valueOf(id: number): string;
  tokenOf(id: number): number;
  /** Undefined for a record that is somebody else's. */
  tokenIn(record: Pick<StoredRecord, "key" | "value" | "headers">): number | undefined;
  /** False if the batch certainly holds nothing of this writer's, and need not be decoded. */
  mayBeIn?(batch: Buffer, header: BatchHeader): boolean;
  /** Returns a function for one pass over a log, which gives the ledger's number for each token met. */
  identifier(): (token: number) => number;
  /** A consumer has seen this token. */
  noteRead(token: number, partition: number, offset: number): void;
  /** The errors that the producer met while this record waited, and that left open whether it had been written. */
  doubtsOf?(id: number): string[];
  stats(): WriterStats;
}

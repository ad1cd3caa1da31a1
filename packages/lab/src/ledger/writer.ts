import type { Acks } from "@tidemark/protocol";
import type { Ledger } from "./ledger.ts";

export interface WriterStats {
  /** The longest span in which writes to a partition were tried and none succeeded. Null with acks=0. */
  readonly unavailableMs: number | null;
  /** Records in failed attempts, by the error's name. A record counts again with each retry. */
  readonly errors: Readonly<Record<string, number>>;
  /** From sending to the acknowledgement. Null if there was none, or if another program did the sending. */
  readonly latencyMs: { readonly p50: number; readonly p99: number } | null;
}

/** Whoever writes the records that a ledger follows: our producer, or another program. */
export interface Writer {
  readonly ledger: Ledger;
  /** Undefined for another program, whose settings we cannot see. */
  readonly config:
    { readonly acks: Acks; readonly idempotent: boolean; readonly deliveryTimeoutMs: number } | undefined;
  valueOf(id: number): string;
  /** Returns a function for one pass over the log. It gives undefined for a record that is somebody else's. */
  identifier(): (value: Buffer | null) => number | undefined;
  /** A consumer has seen this value. */
  noteRead(value: Buffer | null, partition: number, offset: number): void;
  /** The last error up to this time that left it open whether a write had happened. */
  doubtBefore?(time: number): string | undefined;
  stats(): WriterStats;
  close(): Promise<void>;
}

// The records of __transaction_state, in Kafka's formats, so that Kafka's tools can print them.
import { groupByTopic, ungroup, type TopicPartition } from "../topics.ts";
import { MalformedError } from "../wire/reader.ts";
import { array, int8, int16, int32, int64, nullableArray, string, struct } from "../wire/schema.ts";
import { decodeVersioned, encodeVersioned } from "../wire/versioned.ts";

/** A state's index here is its number on disk. */
export const TRANSACTION_STATES = [
  "Empty",
  "Ongoing",
  "PrepareCommit",
  "PrepareAbort",
  "CompleteCommit",
  "CompleteAbort",
] as const;

export type TransactionState = (typeof TRANSACTION_STATES)[number];

/** All that a coordinator knows of one transactional id. */
export interface TransactionMetadata {
  readonly producerId: number;
  readonly producerEpoch: number;
  readonly timeoutMs: number;
  readonly state: TransactionState;
  readonly partitions: readonly TopicPartition[];
  readonly updateTime: number;
  readonly startTime: number;
  /** The version of the protocol by which the last transaction was ended. */
  readonly transactionVersion?: number;
  /** The epoch before a bump that the producer may not have heard of. It tells a retry from a zombie. */
  readonly previousEpoch?: number;
  /** A producer whose epochs run out gets a new id. These are its last id, and the id that follows the markers. */
  readonly previousProducerId?: number;
  readonly nextProducerId?: number;
}

const KEY = { version: 0, flexible: false };
const VALUE = { version: 1, flexible: true };

const Value = struct({
  producerId: int64,
  producerEpoch: int16,
  timeoutMs: int32,
  state: int8,
  partitions: nullableArray(struct({ name: string, partitions: array(int32) })),
  updateTime: int64,
  startTime: int64,
  previousProducerId: int64.tagged(0),
  nextProducerId: int64.tagged(1),
  transactionVersion: int16.tagged(2),
  // This tag is tidemark's own.
  previousEpoch: int16.tagged(10_000),
});

/** A null `transaction` is a tombstone. */
export function encodeTransactionRecord(
  transactionalId: string,
  transaction: TransactionMetadata | null,
): { key: Buffer; value: Buffer | null } {
  const key = encodeVersioned(string, KEY, transactionalId);
  if (transaction === null) return { key, value: null };
  const state = TRANSACTION_STATES.indexOf(transaction.state);
  const partitions = groupByTopic(transaction.partitions, ({ partition }) => partition);
  return { key, value: encodeVersioned(Value, VALUE, { ...transaction, state, partitions }) };
}

export function decodeTransactionRecord(
  key: Buffer,
  value: Buffer | null,
): { transactionalId: string; transaction: TransactionMetadata | null } {
  const transactionalId = decodeVersioned(string, KEY, key);
  if (value === null) return { transactionalId, transaction: null };
  const stored = decodeVersioned(Value, VALUE, value);
  const state = TRANSACTION_STATES[stored.state];
  if (state === undefined) throw new MalformedError(`a transaction is in the unknown state ${stored.state}`);
  return { transactionalId, transaction: { ...stored, state, partitions: ungroup(stored.partitions ?? []) } };
}

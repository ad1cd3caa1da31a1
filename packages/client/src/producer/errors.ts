import type { ErrorName } from "@tidemark/protocol";
import { KafkaError } from "../errors.ts";

/** A send failed. That alone does not mean that the record is absent from the log: see `mayHaveBeenWritten`. */
export class ProduceError extends KafkaError {
  override readonly name: string = "ProduceError";

  constructor(
    code: string,
    message: string,
    /** False only if the record was never sent, or every attempt was refused before the append. */
    readonly mayHaveBeenWritten: boolean,
  ) {
    super(code, `${message} ${mayHaveBeenWritten ? "The write may have happened." : "Nothing was written."}`);
  }
}

/** The ISR was below `min.insync.replicas`, so the leader refused the write. */
export class NotEnoughReplicasError extends ProduceError {
  override readonly name = "NotEnoughReplicasError";
}

/** The leader appended the write, and then the ISR fell below `min.insync.replicas`. */
export class NotEnoughReplicasAfterAppendError extends ProduceError {
  override readonly name = "NotEnoughReplicasAfterAppendError";
}

/** The broker did not lead the partition, or lost it while the write waited. */
export class NotLeaderError extends ProduceError {
  override readonly name = "NotLeaderError";
}

/** The last attempt took longer than `request.timeout.ms`. */
export class RequestTimeoutError extends ProduceError {
  override readonly name = "RequestTimeoutError";
}

/** The connection broke before the answer came. */
export class NetworkError extends ProduceError {
  override readonly name = "NetworkError";
}

/** No attempt succeeded within `delivery.timeout.ms`. */
export class DeliveryTimeoutError extends ProduceError {
  override readonly name = "DeliveryTimeoutError";
}

/** The record or its batch is larger than `max.request.size`, `buffer.memory` or the topic's `max.message.bytes`. */
export class RecordTooLargeError extends ProduceError {
  override readonly name = "RecordTooLargeError";
}

/** `buffer.memory` stayed full for `max.block.ms`. */
export class BufferFullError extends ProduceError {
  override readonly name = "BufferFullError";
}

/** No broker knew the topic or the partition. */
export class UnknownTopicError extends ProduceError {
  override readonly name = "UnknownTopicError";
}

export class ProducerClosedError extends ProduceError {
  override readonly name = "ProducerClosedError";
}

/** Any other error from the leader. `code` says which. */
export class BrokerError extends ProduceError {
  override readonly name = "BrokerError";
}

const NAMED: Partial<Record<ErrorName, [typeof ProduceError, string]>> = {
  NOT_ENOUGH_REPLICAS: [NotEnoughReplicasError, "the ISR is smaller than min.insync.replicas"],
  NOT_ENOUGH_REPLICAS_AFTER_APPEND: [NotEnoughReplicasAfterAppendError, "the ISR fell below min.insync.replicas"],
  NOT_LEADER_OR_FOLLOWER: [NotLeaderError, "the broker no longer leads the partition"],
  REQUEST_TIMED_OUT: [RequestTimeoutError, "no acknowledgement came within request.timeout.ms"],
  NETWORK_EXCEPTION: [NetworkError, "the connection to the leader broke"],
  MESSAGE_TOO_LARGE: [RecordTooLargeError, "the batch is larger than the topic's max.message.bytes"],
  RECORD_LIST_TOO_LARGE: [RecordTooLargeError, "the batch is larger than the topic's segment.bytes"],
  UNSUPPORTED_VERSION: [BrokerError, "the leader serves no version of Produce that tidemark sends"],
  UNSUPPORTED_FOR_MESSAGE_FORMAT: [
    BrokerError,
    "the topic's message.format.version is older than 0.11, so it needs enable.idempotence=false",
  ],
  TOPIC_AUTHORIZATION_FAILED: [BrokerError, "this user may not write to the topic"],
  INVALID_PRODUCER_EPOCH: [BrokerError, "the producer has been fenced, or its transaction has timed out"],
  UNKNOWN_TOPIC_OR_PARTITION: [UnknownTopicError, "the broker does not know the partition"],
};

export function attemptError(code: string, partition: string, mayHaveBeenWritten: boolean): ProduceError {
  const [Named, why] = NAMED[code as ErrorName] ?? [BrokerError, "the leader answered with an error"];
  return new Named(code, `Cannot write to ${partition}: ${why} (${code}).`, mayHaveBeenWritten);
}

// Only these errors prove that the batch was not appended. Any other, even NOT_LEADER_OR_FOLLOWER, can come after the
// append, and the batch then stays in the log.
const REFUSED_BEFORE_APPEND = new Set<string>([
  "NOT_ENOUGH_REPLICAS",
  "MESSAGE_TOO_LARGE",
  "RECORD_LIST_TOO_LARGE",
  "CORRUPT_MESSAGE",
  "INVALID_RECORD",
  "TOPIC_AUTHORIZATION_FAILED",
  "INVALID_TIMESTAMP",
  "INVALID_REQUIRED_ACKS",
  "INVALID_TOPIC_EXCEPTION",
  "INVALID_PRODUCER_EPOCH",
  "INVALID_PRODUCER_ID_MAPPING",
  "INVALID_TXN_STATE",
  "CONCURRENT_TRANSACTIONS",
  "TRANSACTION_ABORTABLE",
  "OUT_OF_ORDER_SEQUENCE_NUMBER",
  "UNKNOWN_PRODUCER_ID",
  "UNSUPPORTED_VERSION",
  "UNSUPPORTED_FOR_MESSAGE_FORMAT",
  "UNSUPPORTED_COMPRESSION_TYPE",
] satisfies ErrorName[]);

export const wasRefusedBeforeAppend = (code: string): boolean => REFUSED_BEFORE_APPEND.has(code);

/** A transaction cannot go on as it is. */
export class TransactionError extends KafkaError {
  override readonly name = "TransactionError";

  constructor(
    code: string,
    message: string,
    /** What the application must do: abort the transaction, repeat the call, or close the producer. */
    readonly next: "abort" | "retry" | "close",
    /** Whether an attempt to commit ended without a clear answer. */
    readonly mayHaveCommitted: boolean,
    options?: ErrorOptions,
  ) {
    super(code, mayHaveCommitted ? `${message} The commit may have happened.` : message, options);
  }
}

export * from "./admin/admin.ts";
export type * from "./admin/types.ts";
export * from "./connection.ts";
export * from "./consumer/consumer.ts";
export type { ConsumerRecord } from "./consumer/cursor.ts";
export * from "./consumer/errors.ts";
export { KafkaError } from "./errors.ts";
export { resolveProducerConfig } from "./producer/config.ts";
export {
  BrokerError,
  BufferFullError,
  DeliveryTimeoutError,
  NetworkError,
  NotEnoughReplicasAfterAppendError,
  NotEnoughReplicasError,
  NotLeaderError,
  ProduceError,
  ProducerClosedError,
  RecordTooLargeError,
  RequestTimeoutError,
  UnknownTopicError,
} from "./producer/errors.ts";
export * from "./producer/producer.ts";
export type { ProducerRecord, RecordMetadata } from "./producer/record.ts";

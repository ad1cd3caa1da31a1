// Everything that the package exports.
export { Admin, Consumer, Producer } from "./library/clients.ts";
export { startCluster } from "./library/start-cluster.ts";
export type { Cluster, ClusterEvent, ClusterOptions, Topic, TopicOptions } from "./library/start-cluster.ts";
export type { PartitionCondition } from "@tidemark/lab/await-partition";

export type { AdminOptions, ConsumerOptions, ConsumerRecord } from "@tidemark/client";
export type { ProducerOptions, ProducerRecord, RecordMetadata } from "@tidemark/client";
export {
  BrokerError,
  BufferFullError,
  DeliveryTimeoutError,
  KafkaError,
  LogTruncationError,
  NetworkError,
  NotEnoughReplicasAfterAppendError,
  NotEnoughReplicasError,
  NotLeaderError,
  ProduceError,
  ProducerClosedError,
  RecordTooLargeError,
  RequestTimeoutError,
  UnknownTopicError,
} from "@tidemark/client";
export { ConfigError } from "@tidemark/protocol";
export { BadInputError } from "@tidemark/runtime";

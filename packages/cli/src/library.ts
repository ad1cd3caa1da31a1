// The library: everything that a program can import from "tidemark".
export { Admin, Consumer, Producer } from "./library/clients.ts";
export { runDrill } from "./library/run-drill.ts";
export type { RunDrillOptions } from "./library/run-checked-drill.ts";
export type { Drill, DrillReport } from "@tidemark/drills";
export { startCluster } from "./library/start-cluster.ts";
export type { Cluster, ClusterEvent, ClusterOptions, Topic, TopicOptions } from "./library/start-cluster.ts";
export type { PartitionCondition, RequestChoice, RequestFailure } from "@tidemark/cluster";

export type { AdminOptions, ConsumerOptions, ProducerOptions } from "./library/clients.ts";
export type { ConsumerEvent, ConsumerRecord, GroupMetadata, ProducerRecord, RecordMetadata } from "@tidemark/client";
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
  TransactionError,
  UnknownTopicError,
} from "@tidemark/client";
export { ConfigError } from "@tidemark/metadata";
export { BadInputError } from "@tidemark/runtime";

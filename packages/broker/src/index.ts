export { Broker, type BrokerOptions } from "./broker.ts";
export * from "./log/checked-file.ts";
export * from "./log/leader-epoch-cache.ts";
export * from "./log/log.ts";
export { SNAPSHOT_SUFFIX, type Snapshot } from "./log/snapshots.ts";
export { TransactionIndex } from "./log/transaction-index.ts";
export * from "./replication/follower-progress.ts";
export * from "./replication/validate-batch.ts";
export * from "./requests/index.ts";

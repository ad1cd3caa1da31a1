export { Broker } from "./broker.ts";
export { readChecked, writeChecked } from "./log/checked-file.ts";
export { LeaderEpochCache } from "./log/leader-epoch-cache.ts";
export { TOPIC_ID_SUFFIX } from "./log/log-folder.ts";
export { Log } from "./log/log.ts";
export { SNAPSHOT_SUFFIX } from "./log/snapshots.ts";
export { FollowerProgress } from "./replication/follower-progress.ts";
export { validateBatch } from "./replication/validate-batch.ts";
export { HANDLERS } from "./requests/index.ts";
export {
  TransactionIndex,
  transactionsOf,
  type SnapshotWithTransactions as Snapshot,
} from "./transactions/transaction-index.ts";

// The chores that a broker does for all its logs on a timer. Replication depends on none of them.
import type { BrokerConfig } from "@tidemark/metadata";
import { every, type Clock, type Timer } from "@tidemark/runtime";
import { isCompacted } from "./log/cleanup-policy.ts";
import type { LogFolder } from "./log/log-folder.ts";
import { deleteOldSegments } from "./log/retention.ts";
import type { ReplicaManager } from "./replication/replica-manager.ts";
import type { Replica } from "./replication/replica.ts";

/** Call this once the first metadata has opened the broker's logs. Any other replica on disk is deleted as a stray. */
export function startHousekeeping(
  clock: Clock,
  config: BrokerConfig,
  folder: LogFolder,
  replicas: ReplicaManager,
): Timer[] {
  folder.deleteStrays();
  return [
    every(clock, config["replica.high.watermark.checkpoint.interval.ms"], () => folder.checkpoint()),
    every(clock, config["log.retention.check.interval.ms"], () => applyRetention(replicas.all(), { compacted: false })),
    every(clock, config["log.flush.scheduler.interval.ms"], () => {
      for (const { log } of replicas.all()) log.files.flusher.flushIfOld();
    }),
    every(clock, config["producer.id.expiration.check.interval.ms"], () => {
      for (const { log } of replicas.all()) log.files.expireProducers();
    }),
  ];
}

/** As in Kafka, compacted logs lose their old segments when the cleaner runs, and other logs at the retention check. */
export function applyRetention(replicas: readonly Replica[], { compacted }: { compacted: boolean }): void {
  for (const replica of replicas.filter(({ log }) => isCompacted(log.config) === compacted)) {
    const { log } = replica;
    const { startOffset } = log;
    deleteOldSegments(log);
    if (log.startOffset > startOffset) replica.notify("start-advanced");
  }
}

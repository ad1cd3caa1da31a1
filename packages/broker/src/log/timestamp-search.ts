import { decodeRecords, type StoredRecord } from "@tidemark/protocol";
import type { Log } from "./log.ts";

/** The first record that is at least as late as `timestamp`. */
export function findByTimestamp(log: Log, timestamp: number): StoredRecord | undefined {
  const segment = log.segments.find(({ summary }) => summary.size > 0 && summary.maxTimestamp >= timestamp);
  if (segment === undefined) return undefined;
  for (const { header, bytes } of log.batchesFrom(Math.max(segment.offsetBefore(timestamp), log.startOffset))) {
    if (header.maxTimestamp < timestamp) continue;
    return decodeRecords(bytes, header).find((record) => record.timestamp >= timestamp);
  }
  return undefined;
}

export function findLatest(log: Log): StoredRecord | undefined {
  return findByTimestamp(
    log,
    log.segments.reduce((latest, { summary }) => Math.max(latest, summary.maxTimestamp), -1),
  );
}

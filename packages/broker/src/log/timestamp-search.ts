import { decodeRecords, type StoredRecord } from "@tidemark/protocol";
import type { Log } from "./log.ts";

/** The first record that is at least as late as `timestamp`. */
export function findByTimestamp(log: Log, timestamp: number): StoredRecord | undefined {
  const segment = log.files.segments.find(({ summary }) => summary.size > 0 && summary.maxTimestamp >= timestamp);
  if (segment === undefined) return undefined;
  const from = Math.max(segment.offsetBefore(timestamp), log.startOffset);
  for (const { header, bytes } of log.batchesFrom(from)) {
    if (header.maxTimestamp < timestamp) continue;
    // The record with the batch's latest time may be gone: compaction may have dropped it, or the log may start after
    // it.
    const found = decodeRecords(bytes, header).find(
      (one) => one.timestamp >= timestamp && one.offset >= log.startOffset,
    );
    if (found) return found;
  }
  return undefined;
}

/** The first record that has the log's greatest timestamp. */
export function findLatest(log: Log): StoredRecord | undefined {
  return findByTimestamp(
    log,
    log.files.segments.reduce((latest, { summary }) => Math.max(latest, summary.maxTimestamp), -1),
  );
}

import { deleteHorizonOf, rawRecords, readBatchHeader, rewriteBatch, type RawRecord } from "@tidemark/protocol";
import type { RecordBatch } from "../log/record-batch.ts";
import type { OffsetMap } from "./offset-map.ts";

// A batch with a delete horizon stores its records' times as distances from the horizon. With a later horizon than
// this, those distances would not be exact in a double.
const LATEST_HORIZON = 2 ** 51;

/**
 * Returns what compaction leaves of a batch, or undefined if no record is left.
 *
 * A tombstone goes in two steps, so that a slow reader still learns of the deletion: the first pass over it sets its
 * batch's delete horizon, and a pass after that time drops it.
 */
export function cleanBatch(
  batch: RecordBatch,
  latest: OffsetMap,
  now: number,
  deleteRetentionMs: number,
): RecordBatch | undefined {
  const { header, bytes } = batch;
  const horizon = deleteHorizonOf(header);
  const kept: RawRecord[] = [];
  for (const record of rawRecords(bytes, header)) {
    // A record without a key was written before the topic was compacted. Kafka drops it too.
    if (record.key === null || latest.hasLater(record.key, record.offset)) continue;
    if (record.isTombstone && horizon !== undefined && now >= horizon) continue;
    kept.push(record);
  }
  if (kept.length === 0) return undefined;

  const hasTombstone = kept.some(({ isTombstone }) => isTombstone);
  const newHorizon = horizon ?? (hasTombstone ? Math.min(now + deleteRetentionMs, LATEST_HORIZON) : undefined);
  if (kept.length === header.recordCount && newHorizon === horizon) return batch;
  return batchOf(rewriteBatch(bytes, header, kept, newHorizon));
}

/**
 * A marker is spent once no batch of its transaction is left. It is dropped in the same two steps as a tombstone, so
 * that a slow reader still meets it.
 */
export function cleanSpentMarker(batch: RecordBatch, now: number, deleteRetentionMs: number): RecordBatch | undefined {
  const { header, bytes } = batch;
  const horizon = deleteHorizonOf(header);
  if (header.recordCount === 0) return undefined;
  if (horizon !== undefined) return now >= horizon ? undefined : batch;
  const records = [...rawRecords(bytes, header)];
  return batchOf(rewriteBatch(bytes, header, records, Math.min(now + deleteRetentionMs, LATEST_HORIZON)));
}

export const headerAlone = ({ bytes, header }: RecordBatch): RecordBatch => batchOf(rewriteBatch(bytes, header, []));

const batchOf = (bytes: Buffer): RecordBatch => ({ header: readBatchHeader(bytes), bytes });

// Reads records from a replica's files, together with what became of their transactions.
import { decodeRecords, isControl, isTransactional, readMarker } from "@tidemark/protocol";
import type { MarkerType, StoredRecord } from "@tidemark/protocol";
import type { ReplicaFiles } from "./replica-files.ts";
import { TransactionReader, type MarkerInLog, type TransactionInLog } from "./transaction-reader.ts";

export interface DecidingMarker extends MarkerInLog {
  /** The leader epoch in which the marker was written. */
  readonly epoch: number;
}

export interface ReplicaRecord extends StoredRecord {
  /** Only the records of a transaction, and markers, have this. */
  readonly producerId?: number;
  /** Only a marker has this. */
  readonly marker?: MarkerType | undefined;
  /** Only the records of a transaction have this. It is "unknown" if the search for the marker was given up. */
  readonly decidedBy?: DecidingMarker | "open" | "unknown" | undefined;
}

/**
 * The records at the offsets in [`from`, `to`). Reading goes on past `to` until each of their transactions has its
 * marker, but for no more than about `maxSearchBytes`.
 */
export function readReplicaRecords(
  files: ReplicaFiles,
  from: number,
  to: number,
  maxSearchBytes = Infinity,
): ReplicaRecord[] {
  const reader = new TransactionReader<DecidingMarker>();
  const found: { record: ReplicaRecord; transaction?: TransactionInLog<DecidingMarker> | undefined }[] = [];
  let searchedBytes = 0;
  for (const { bytes, header } of files.batches(from)) {
    const { producerId, baseOffset, lastOffset, leaderEpoch } = header;
    const marker = readMarker(bytes, header)?.type;
    if (marker) reader.noteMarker(producerId, { type: marker, offset: baseOffset, epoch: leaderEpoch });
    for (const record of baseOffset < to ? decodeRecords(bytes, header) : []) {
      if (record.offset < from || record.offset >= to) continue;
      if (!isTransactional(header)) found.push({ record });
      else if (isControl(header)) found.push({ record: { ...record, producerId, marker } });
      else found.push({ record: { ...record, producerId }, transaction: reader.noteBatch(producerId, baseOffset) });
    }
    if (lastOffset + 1 < to) continue;
    if (reader.firstOpenOffset === undefined) break;
    searchedBytes += header.size;
    if (searchedBytes > maxSearchBytes) break;
  }
  const withoutMarker = searchedBytes > maxSearchBytes ? "unknown" : "open";
  return found.map(({ record, transaction }) =>
    transaction ? { ...record, decidedBy: transaction.marker ?? withoutMarker } : record,
  );
}

/**
 * Where the oldest open transaction in the files begins, or `leo` if none is open. The broker's newest snapshot lists
 * the transactions that were open when it was taken, so only the batches after that snapshot are read.
 */
export function readLastStableOffset(files: ReplicaFiles, leo: number): number {
  const reader = new TransactionReader();
  const snapshot = files.snapshotUpTo(leo);
  for (const { producerId, firstOffset } of snapshot?.transactions?.open ?? []) {
    reader.noteBatch(producerId, firstOffset);
  }
  for (const { bytes, header } of files.batches(snapshot?.segment.endOffset)) {
    const { producerId, baseOffset } = header;
    const marker = readMarker(bytes, header)?.type;
    if (marker) reader.noteMarker(producerId, { type: marker, offset: baseOffset });
    // Compaction may leave only the header of a marker. That header neither begins nor ends a transaction.
    else if (isTransactional(header) && !isControl(header)) reader.noteBatch(producerId, baseOffset);
  }
  return Math.max(files.logStartOffset, reader.firstOpenOffset ?? leo);
}

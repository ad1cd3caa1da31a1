// A marker ends a producer's transaction in one partition. It is a control batch of one record, and takes an offset.
import { int16, int32 } from "../wire/schema.ts";
import { decodeVersioned, encodeVersioned } from "../wire/versioned.ts";
import { buildBatch } from "./batch-builder.ts";
import { BatchAttribute, BatchField, NO_SEQUENCE, readBatchHeader, updateCrc, type BatchHeader } from "./batch.ts";
import { decodeRecords, type StoredRecord } from "./records.ts";

/** A type's index here is its number on disk. */
const MARKER_TYPES = ["abort", "commit"] as const;
const LAYOUT = { version: 0, flexible: false };

export type MarkerType = (typeof MARKER_TYPES)[number];

export interface Marker {
  readonly type: MarkerType;
  readonly coordinatorEpoch: number;
}

/** A control batch holds nothing for applications. */
export const isControl = ({ attributes }: BatchHeader): boolean => (attributes & BatchAttribute.control) !== 0;

/** True of a transaction's marker as well as its records. */
export const isTransactional = ({ attributes }: BatchHeader): boolean =>
  (attributes & BatchAttribute.transactional) !== 0;

/** Reads the record of a control batch. Returns undefined for a control record that ends no transaction. */
export function markerTypeOf({ key }: StoredRecord): MarkerType | undefined {
  return key ? MARKER_TYPES[decodeVersioned(int16, LAYOUT, key)] : undefined;
}

/** Returns undefined if the batch is no marker, or if compaction has left only the marker's header. */
export function readMarker(batch: Buffer, header = readBatchHeader(batch)): Marker | undefined {
  const record = isControl(header) ? decodeRecords(batch, header)[0] : undefined;
  const type = record && markerTypeOf(record);
  return type ? { type, coordinatorEpoch: decodeVersioned(int32, LAYOUT, record.value!) } : undefined;
}

export function buildMarker(
  { producerId, producerEpoch }: { producerId: number; producerEpoch: number },
  { type, coordinatorEpoch }: Marker,
  timestamp: number,
): Buffer {
  const key = encodeVersioned(int16, LAYOUT, MARKER_TYPES.indexOf(type));
  const value = encodeVersioned(int32, LAYOUT, coordinatorEpoch);
  const batch = buildBatch([{ timestamp, key, value }], { producerId, producerEpoch, baseSequence: NO_SEQUENCE });
  batch.writeInt16BE(BatchAttribute.transactional | BatchAttribute.control, BatchField.attributes);
  updateCrc(batch);
  return batch;
}

import { MalformedError, Reader } from "../wire/reader.ts";
import { BATCH_HEADER_BYTES, BatchAttribute, readBatchHeader, type BatchHeader } from "./batch.ts";
import { decompress } from "./compression.ts";

export interface StoredRecord {
  readonly offset: number;
  readonly timestamp: number;
  readonly leaderEpoch: number;
  readonly key: Buffer | null;
  readonly value: Buffer | null;
  readonly headers: readonly { readonly key: string; readonly value: Buffer | null }[];
}

export const recordsOf = (batch: Buffer, header: BatchHeader): Reader =>
  new Reader(decompress(header.attributes & BatchAttribute.codec, batch.subarray(BATCH_HEADER_BYTES)));

export function readData(reader: Reader): Buffer | null {
  const length = reader.varint();
  return length === -1 ? null : reader.bytes(length);
}

/** Returns the length, which is -1 for null. */
function skipData(reader: Reader): number {
  const length = reader.varint();
  if (length !== -1) reader.skip(length);
  return length;
}

/** Keys and values are views into the batch. Throws a `MalformedError`; checking the CRC is up to the caller. */
export function decodeRecords(batch: Buffer, header = readBatchHeader(batch)): StoredRecord[] {
  const reader = recordsOf(batch, header);
  const appendTime = header.attributes & BatchAttribute.logAppendTime ? header.maxTimestamp : undefined;
  const records: StoredRecord[] = [];
  while (records.length < header.recordCount) {
    reader.varint();
    reader.skip(1);
    const createTime = header.baseTimestamp + reader.varint();
    const offset = header.baseOffset + reader.varint();
    const key = readData(reader);
    const value = readData(reader);
    const headers = [];
    for (let count = reader.varint(); count > 0; count--) {
      headers.push({ key: reader.utf8(reader.varint()), value: readData(reader) });
    }
    records.push({ offset, timestamp: appendTime ?? createTime, leaderEpoch: header.leaderEpoch, key, value, headers });
  }
  return records;
}

// The message is built outside the loop below. Inside it, V8 would turn every record's index into a string.
const wrong = (what: string, index: number): Error => new MalformedError(`record ${index} has the wrong ${what}`);

/**
 * Walks a producer's records without building them, and returns their largest timestamp. Throws a `MalformedError`
 * for anything that would later break a consumer, and for a record without a key if `needsKeys`.
 */
export function checkRecords(batch: Buffer, header: BatchHeader, needsKeys = false): number {
  const reader = recordsOf(batch, header);
  let maxDelta = -Infinity;
  for (let index = 0; index < header.recordCount; index++) {
    const length = reader.varint();
    const end = reader.skip(1) + length;
    maxDelta = Math.max(maxDelta, reader.varint());
    if (reader.varint() !== index) throw wrong("offset", index);
    if (skipData(reader) === -1 && needsKeys) throw wrong("key", index);
    skipData(reader);
    let headers = reader.varint();
    for (; headers > 0; headers--) {
      reader.skip(reader.varint());
      skipData(reader);
    }
    if (headers < 0 || reader.position !== end) throw wrong("length", index);
  }
  if (reader.remaining > 0) throw new MalformedError("bytes follow the last record");
  return header.baseTimestamp + maxDelta;
}

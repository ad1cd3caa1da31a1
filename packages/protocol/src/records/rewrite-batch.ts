import { writeInt64, writeUvarint } from "../wire/writer.ts";
import { varintSize, zigzag } from "./batch-builder.ts";
import { BATCH_HEADER_BYTES, BatchAttribute, BatchField, updateCrc, type BatchHeader } from "./batch.ts";
import { CODECS, compress, decompress, type Codec } from "./compression.ts";
import { readData, recordsOf } from "./records.ts";

/** A record as compaction sees it. */
export interface RawRecord {
  readonly offset: number;
  /** The timestamp that the producer set, even if the batch carries the leader's time. */
  readonly createTime: number;
  readonly key: Buffer | null;
  readonly isTombstone: boolean;
  /** The record's bytes from the offset delta on, which no rewrite changes. */
  readonly rest: Buffer;
}

export function* rawRecords(batch: Buffer, header: BatchHeader): Generator<RawRecord> {
  const reader = recordsOf(batch, header);
  for (let index = 0; index < header.recordCount; index++) {
    const length = reader.varint();
    const end = reader.skip(1) + length;
    const createTime = header.baseTimestamp + reader.varint();
    const rest = reader.buffer.subarray(reader.position, end);
    const offset = header.baseOffset + reader.varint();
    const key = readData(reader);
    const isTombstone = reader.varint() === -1;
    reader.skip(end - reader.position);
    yield { offset, createTime, key, isTombstone, rest };
  }
}

/** The time from which compaction may drop a batch's tombstones, if an earlier pass has set that time. */
export function deleteHorizonOf({ attributes, baseTimestamp }: BatchHeader): number | undefined {
  return attributes & BatchAttribute.deleteHorizon ? baseTimestamp : undefined;
}

/**
 * Copies a batch with only `records`, which may be none. The copy keeps the first and last offset, the sequence and
 * the leader epoch, so the log's history reads as before. A delete horizon takes the place of the base timestamp.
 */
export function rewriteBatch(
  batch: Buffer,
  header: BatchHeader,
  records: readonly RawRecord[],
  deleteHorizon?: number,
): Buffer {
  const baseTimestamp = deleteHorizon ?? records[0]?.createTime ?? -1;
  const codec = records.length > 0 ? header.attributes & BatchAttribute.codec : 0;
  const body = compress(CODECS[codec]!, encodeRecords(records, baseTimestamp));
  const rewritten = withBody(batch, body);

  const flags = header.attributes & ~(BatchAttribute.codec | BatchAttribute.deleteHorizon);
  const horizonFlag = deleteHorizon === undefined ? 0 : BatchAttribute.deleteHorizon;
  rewritten.writeInt16BE(flags | codec | horizonFlag, BatchField.attributes);
  writeInt64(rewritten, baseTimestamp, BatchField.baseTimestamp);
  if (records.length > 0 && !(flags & BatchAttribute.logAppendTime)) {
    const latest = records.reduce((time, { createTime }) => Math.max(time, createTime), -Infinity);
    writeInt64(rewritten, latest, BatchField.maxTimestamp);
  }
  rewritten.writeInt32BE(records.length, BatchField.recordCount);
  updateCrc(rewritten);
  return rewritten;
}

/** The same records in another codec. A batch that has this codec already is returned as it is. */
export function recompressBatch(batch: Buffer, codec: Codec, level?: number): Buffer {
  const attributes = batch.readInt16BE(BatchField.attributes);
  const [from, to] = [attributes & BatchAttribute.codec, CODECS.indexOf(codec)];
  if (from === to) return batch;
  const body = compress(codec, decompress(from, batch.subarray(BATCH_HEADER_BYTES)), level);
  const rewritten = withBody(batch, body);
  rewritten.writeInt16BE((attributes & ~BatchAttribute.codec) | to, BatchField.attributes);
  updateCrc(rewritten);
  return rewritten;
}

/** Joins the header of `batch` to another body. The caller must update the CRC. */
function withBody(batch: Buffer, body: Buffer): Buffer {
  const joined = Buffer.concat([batch.subarray(0, BATCH_HEADER_BYTES), body]);
  joined.writeInt32BE(joined.length - BatchField.leaderEpoch, BatchField.batchLength);
  return joined;
}

function encodeRecords(records: readonly RawRecord[], baseTimestamp: number): Buffer {
  const lengths = records.map(({ createTime, rest }) => 1 + varintSize(createTime - baseTimestamp) + rest.length);
  const bytes = Buffer.allocUnsafe(lengths.reduce((sum, length) => sum + varintSize(length) + length, 0));
  let at = 0;
  for (const [index, { createTime, rest }] of records.entries()) {
    at = writeUvarint(bytes, zigzag(lengths[index]!), at);
    bytes[at++] = 0;
    at = writeUvarint(bytes, zigzag(createTime - baseTimestamp), at);
    at += rest.copy(bytes, at);
  }
  return bytes;
}

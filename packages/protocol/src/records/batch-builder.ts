import { writeInt64, writeUvarint } from "../wire/writer.ts";
import { BATCH_HEADER_BYTES, BATCH_MAGIC, BatchField, NOT_IDEMPOTENT } from "./batch.ts";
import { setProducerSequence, stampBatch, type ProducerSequence } from "./batch.ts";
import { CODECS, compress, type Codec } from "./compression.ts";

/** Strings are written as UTF-8. */
export type RecordData = Uint8Array | string | null;

export interface NewRecord {
  readonly timestamp: number;
  readonly key?: RecordData;
  readonly value: RecordData;
  readonly headers?: readonly { readonly key: string; readonly value: RecordData }[];
}

export const zigzag = (value: number): number => (value >= 0 ? 2 * value : -2 * value - 1);
const lengthOf = (data: RecordData): number =>
  data === null ? -1 : typeof data === "string" ? Buffer.byteLength(data) : data.length;

export function varintSize(value: number): number {
  let size = 1;
  for (let rest = zigzag(value); rest >= 0x80; rest /= 128) size++;
  return size;
}

const dataSize = (length: number): number => varintSize(length) + Math.max(length, 0);

/** Encodes records straight into the buffer that will be sent. */
export class BatchBuilder {
  recordCount = 0;
  size = BATCH_HEADER_BYTES;
  private buffer: Buffer;
  private baseTimestamp = 0;
  private maxTimestamp = -1;

  constructor(capacity = 256) {
    this.buffer = Buffer.allocUnsafe(Math.max(capacity, BATCH_HEADER_BYTES));
  }

  /** Returns false and adds nothing if the batch would pass `maxSize`. A first record always fits. */
  add({ timestamp, key = null, value, headers }: NewRecord, maxSize = Infinity): boolean {
    if (this.recordCount === 0) this.baseTimestamp = timestamp;
    const timestampDelta = timestamp - this.baseTimestamp;
    const keyLength = lengthOf(key);
    const valueLength = lengthOf(value);
    let length = 1 + varintSize(timestampDelta) + varintSize(this.recordCount);
    length += dataSize(keyLength) + dataSize(valueLength) + varintSize(headers?.length ?? 0);
    for (const header of headers ?? []) length += dataSize(lengthOf(header.key)) + dataSize(lengthOf(header.value));

    const end = this.size + dataSize(length);
    if (end > maxSize && this.recordCount > 0) return false;
    if (end > this.buffer.length) {
      const larger = Buffer.allocUnsafe(Math.max(end, Math.min(maxSize, 4 * this.buffer.length)));
      this.buffer.copy(larger, 0, 0, this.size);
      this.buffer = larger;
    }
    this.varint(length);
    this.buffer[this.size++] = 0;
    this.varint(timestampDelta);
    this.varint(this.recordCount++);
    this.data(key, keyLength);
    this.data(value, valueLength);
    this.varint(headers?.length ?? 0);
    for (const header of headers ?? []) {
      this.data(header.key, lengthOf(header.key));
      this.data(header.value, lengthOf(header.value));
    }
    this.maxTimestamp = Math.max(this.maxTimestamp, timestamp);
    return true;
  }

  /** Returns the finished batch. `size` still counts the bytes before compression. */
  finish(sequence: ProducerSequence = NOT_IDEMPOTENT, codec: Codec = "none"): Buffer {
    let batch = this.buffer.subarray(0, this.size);
    if (codec !== "none") {
      batch = Buffer.concat([
        batch.subarray(0, BATCH_HEADER_BYTES),
        compress(codec, batch.subarray(BATCH_HEADER_BYTES)),
      ]);
    }
    stampBatch(batch, 0, -1);
    batch.writeInt32BE(batch.length - BatchField.leaderEpoch, BatchField.batchLength);
    batch.writeInt8(BATCH_MAGIC, BatchField.magic);
    batch.writeInt16BE(CODECS.indexOf(codec), BatchField.attributes);
    batch.writeInt32BE(this.recordCount - 1, BatchField.lastOffsetDelta);
    writeInt64(batch, this.baseTimestamp, BatchField.baseTimestamp);
    writeInt64(batch, this.maxTimestamp, BatchField.maxTimestamp);
    batch.writeInt32BE(this.recordCount, BatchField.recordCount);
    setProducerSequence(batch, sequence);
    return batch;
  }

  private varint(value: number): void {
    this.size = writeUvarint(this.buffer, zigzag(value), this.size);
  }

  private data(data: RecordData, length: number): void {
    this.varint(length);
    if (data === null) return;
    if (typeof data === "string") this.buffer.write(data, this.size);
    else this.buffer.set(data, this.size);
    this.size += length;
  }
}

export function buildBatch(records: readonly NewRecord[], sequence?: ProducerSequence): Buffer {
  const builder = new BatchBuilder();
  for (const record of records) builder.add(record);
  return builder.finish(sequence);
}

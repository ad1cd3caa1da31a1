import { crc32c } from "@node-rs/crc32";
import { readInt64 } from "../wire/reader.ts";
import { writeInt64 } from "../wire/writer.ts";

/** Where each field of a v2 record batch starts. */
export const BatchField = {
  baseOffset: 0,
  batchLength: 8,
  leaderEpoch: 12,
  magic: 16,
  crc: 17,
  attributes: 21,
  lastOffsetDelta: 23,
  baseTimestamp: 27,
  maxTimestamp: 35,
  producerId: 43,
  producerEpoch: 51,
  baseSequence: 53,
  recordCount: 57,
} as const;

export const BATCH_HEADER_BYTES = 61;
export const BATCH_MAGIC = 2;
export const BatchAttribute = {
  codec: 0x07,
  logAppendTime: 0x08,
  transactional: 0x10,
  control: 0x20,
  deleteHorizon: 0x40,
} as const;
export const NO_PRODUCER_ID = -1;
export const NO_SEQUENCE = -1;

export interface BatchHeader {
  readonly baseOffset: number;
  readonly lastOffset: number;
  /** The bytes of the whole batch, header included. */
  readonly size: number;
  readonly leaderEpoch: number;
  readonly magic: number;
  readonly attributes: number;
  readonly baseTimestamp: number;
  readonly maxTimestamp: number;
  readonly producerId: number;
  readonly producerEpoch: number;
  readonly baseSequence: number;
  readonly recordCount: number;
}

/** The caller has checked that a whole header lies at `at`. */
export function readBatchHeader(bytes: Buffer, at = 0): BatchHeader {
  const baseOffset = readInt64(bytes, at + BatchField.baseOffset);
  return {
    baseOffset,
    lastOffset: baseOffset + bytes.readInt32BE(at + BatchField.lastOffsetDelta),
    size: batchSize(bytes, at),
    leaderEpoch: bytes.readInt32BE(at + BatchField.leaderEpoch),
    magic: bytes.readInt8(at + BatchField.magic),
    attributes: bytes.readInt16BE(at + BatchField.attributes),
    baseTimestamp: readInt64(bytes, at + BatchField.baseTimestamp),
    maxTimestamp: readInt64(bytes, at + BatchField.maxTimestamp),
    producerId: readInt64(bytes, at + BatchField.producerId),
    producerEpoch: bytes.readInt16BE(at + BatchField.producerEpoch),
    baseSequence: bytes.readInt32BE(at + BatchField.baseSequence),
    recordCount: bytes.readInt32BE(at + BatchField.recordCount),
  };
}

export function batchSize(bytes: Buffer, at = 0): number {
  return BatchField.leaderEpoch + bytes.readInt32BE(at + BatchField.batchLength);
}

/** The whole batches at the front of `bytes`. A fetch from Kafka may end in a partial batch, which is left out. */
export function splitBatches(bytes: Buffer): Buffer[] {
  const batches: Buffer[] = [];
  for (let at = 0; at + BATCH_HEADER_BYTES <= bytes.length;) {
    const size = batchSize(bytes, at);
    if (size < BATCH_HEADER_BYTES || at + size > bytes.length) break;
    batches.push(bytes.subarray(at, (at += size)));
  }
  return batches;
}

const checksum = (batch: Buffer): number => crc32c(batch.subarray(BatchField.attributes));

export function hasValidCrc(batch: Buffer): boolean {
  return batch.readUInt32BE(BatchField.crc) === checksum(batch);
}

export function updateCrc(batch: Buffer): void {
  batch.writeUInt32BE(checksum(batch), BatchField.crc);
}

/** A leader gives a batch its offset and epoch. The CRC does not cover these two fields, so it stays valid. */
export function stampBatch(batch: Buffer, baseOffset: number, leaderEpoch: number): void {
  writeInt64(batch, baseOffset, BatchField.baseOffset);
  batch.writeInt32BE(leaderEpoch, BatchField.leaderEpoch);
}

/** What an idempotent producer writes into a batch. */
export interface ProducerSequence {
  readonly producerId: number;
  readonly producerEpoch: number;
  readonly baseSequence: number;
  readonly transactional?: boolean;
}

export const NOT_IDEMPOTENT: ProducerSequence = { producerId: NO_PRODUCER_ID, producerEpoch: -1, baseSequence: -1 };

export function setProducerSequence(batch: Buffer, sequence: ProducerSequence): void {
  writeInt64(batch, sequence.producerId, BatchField.producerId);
  batch.writeInt16BE(sequence.producerEpoch, BatchField.producerEpoch);
  batch.writeInt32BE(sequence.baseSequence, BatchField.baseSequence);
  if (sequence.transactional) batch[BatchField.attributes + 1]! |= BatchAttribute.transactional;
  updateCrc(batch);
}

/** Sequence numbers wrap from 2^31 - 1 to 0. */
export const addSequence = (sequence: number, count: number): number => (sequence + count) % 2 ** 31;

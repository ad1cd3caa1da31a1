import type { TopicConfig } from "@tidemark/metadata";
import { BATCH_HEADER_BYTES, BATCH_MAGIC, BatchAttribute, BatchField, batchSize } from "@tidemark/protocol";
import {
  checkRecords,
  ErrorCode,
  hasValidCrc,
  MalformedError,
  NO_PRODUCER_ID,
  recompressBatch,
} from "@tidemark/protocol";
import { isControl, isTransactional, readBatchHeader, readInt64, updateCrc, writeInt64 } from "@tidemark/protocol";
import { isCompacted } from "../log/cleanup-policy.ts";
import { refused, type Refused } from "../refused.ts";

export function isOneBatch(bytes: Buffer): boolean {
  return (
    bytes.length >= BATCH_HEADER_BYTES && bytes[BatchField.magic] === BATCH_MAGIC && batchSize(bytes) === bytes.length
  );
}

/** Who made a batch. Only a broker may write a marker, or write in a producer's name without a sequence number. */
export type AppendOrigin = "client" | "broker";

/**
 * Checks a producer's batch. Returns it as it is to be stored, with the timestamp and the codec that the topic asks
 * for.
 */
export function validateBatch(
  batch: Buffer,
  config: TopicConfig,
  now: number,
  origin: AppendOrigin = "client",
): Buffer | Refused {
  if (readInt64(batch, BatchField.baseOffset) !== 0) return refused(ErrorCode.INVALID_RECORD);
  if (batch.length > config["max.message.bytes"]) return refused(ErrorCode.MESSAGE_TOO_LARGE);
  if (!hasValidCrc(batch)) return refused(ErrorCode.CORRUPT_MESSAGE);
  const header = readBatchHeader(batch);
  const { recordCount, attributes, producerId, baseSequence } = header;
  const wellFormed =
    recordCount > 0 &&
    recordCount === batch.readInt32BE(BatchField.lastOffsetDelta) + 1 &&
    (producerId !== NO_PRODUCER_ID || !isTransactional(header)) &&
    (origin === "broker" || (!isControl(header) && (producerId === NO_PRODUCER_ID || baseSequence >= 0)));
  if (!wellFormed) return refused(ErrorCode.INVALID_RECORD);

  let latest: number;
  try {
    latest = checkRecords(batch, header, isCompacted(config));
  } catch (error) {
    if (error instanceof MalformedError) return refused(ErrorCode.INVALID_RECORD);
    throw error;
  }
  if (!Number.isSafeInteger(latest)) return refused(ErrorCode.INVALID_TIMESTAMP);

  // Retention and time searches rely on the header's timestamp, which some clients leave unset.
  const appendTime = config["message.timestamp.type"] === "LogAppendTime";
  if (!appendTime && latest - now > config["message.timestamp.after.max.ms"])
    return refused(ErrorCode.INVALID_TIMESTAMP);
  const maxTimestamp = appendTime ? now : latest;
  // Only compaction may set a delete horizon. A producer that set one could make its tombstones vanish early.
  const flags =
    (attributes & ~(BatchAttribute.logAppendTime | BatchAttribute.deleteHorizon)) |
    (appendTime ? BatchAttribute.logAppendTime : 0);
  if (maxTimestamp !== header.maxTimestamp || flags !== attributes) {
    writeInt64(batch, maxTimestamp, BatchField.maxTimestamp);
    batch.writeInt16BE(flags, BatchField.attributes);
    updateCrc(batch);
  }

  // A batch that was small enough as it was sent may be too large in the topic's codec. Markers are never compressed.
  const stored = isControl(header) ? batch : inTopicsCodec(batch, config);
  if (stored.length > config["max.message.bytes"]) return refused(ErrorCode.MESSAGE_TOO_LARGE);
  return stored.length > config["segment.bytes"] ? refused(ErrorCode.RECORD_LIST_TOO_LARGE) : stored;
}

function inTopicsCodec(batch: Buffer, config: TopicConfig): Buffer {
  const type = config["compression.type"];
  if (type === "producer") return batch;
  const level = type === "gzip" || type === "zstd" ? config[`compression.${type}.level`] : undefined;
  return recompressBatch(batch, type === "uncompressed" ? "none" : type, level);
}

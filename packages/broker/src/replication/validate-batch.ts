import { BATCH_HEADER_BYTES, BATCH_MAGIC, BatchAttribute, BatchField, batchSize } from "@tidemark/protocol";
import { checkRecords, ErrorCode, hasValidCrc, MalformedError, NO_PRODUCER_ID } from "@tidemark/protocol";
import { readBatchHeader, updateCrc, writeInt64, type TopicConfig } from "@tidemark/protocol";

export function isOneBatch(bytes: Buffer): boolean {
  return (
    bytes.length >= BATCH_HEADER_BYTES && bytes[BatchField.magic] === BATCH_MAGIC && batchSize(bytes) === bytes.length
  );
}

/** Returns the error code for a producer's batch, having set its timestamp as the topic requires. */
export function validateBatch(batch: Buffer, config: TopicConfig, now: number): number {
  if (batch.length > config["max.message.bytes"]) return ErrorCode.MESSAGE_TOO_LARGE;
  if (!hasValidCrc(batch)) return ErrorCode.CORRUPT_MESSAGE;
  const header = readBatchHeader(batch);
  const { recordCount, attributes, producerId, baseSequence } = header;
  const wellFormed =
    recordCount > 0 &&
    recordCount === batch.readInt32BE(BatchField.lastOffsetDelta) + 1 &&
    (attributes & (BatchAttribute.transactional | BatchAttribute.control)) === 0 &&
    (producerId === NO_PRODUCER_ID || baseSequence >= 0);
  if (!wellFormed) return ErrorCode.INVALID_RECORD;

  let latest: number;
  try {
    latest = checkRecords(batch, header);
  } catch (error) {
    if (error instanceof MalformedError) return ErrorCode.INVALID_RECORD;
    throw error;
  }
  if (!Number.isSafeInteger(latest)) return ErrorCode.INVALID_TIMESTAMP;
  if (batch.length > config["segment.bytes"]) return ErrorCode.RECORD_LIST_TOO_LARGE;

  // Retention and time searches rely on the header's timestamp, which some clients leave unset.
  const appendTime = config["message.timestamp.type"] === "LogAppendTime";
  const maxTimestamp = appendTime ? now : latest;
  const flags = (attributes & ~BatchAttribute.logAppendTime) | (appendTime ? BatchAttribute.logAppendTime : 0);
  if (maxTimestamp !== header.maxTimestamp || flags !== attributes) {
    writeInt64(batch, maxTimestamp, BatchField.maxTimestamp);
    batch.writeInt16BE(flags, BatchField.attributes);
    updateCrc(batch);
  }
  return ErrorCode.NONE;
}

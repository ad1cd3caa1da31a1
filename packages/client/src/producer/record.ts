import { BATCH_HEADER_BYTES, type TopicPartition } from "@tidemark/protocol";
import { BadInputError } from "@tidemark/runtime";
import { checkWhole } from "../errors.ts";

type Data = Uint8Array | string | null;

/** A record to write. Strings are sent as UTF-8. */
export interface ProducerRecord {
  readonly topic: string;
  /**
   * By default the key's hash chooses the partition. Records without a key go to a random partition, a batch at a time.
   */
  readonly partition?: number;
  readonly key?: Data;
  readonly value: Data;
  readonly headers?: readonly { readonly key: string; readonly value: Data }[];
  readonly timestamp?: number;
}

export interface RecordMetadata extends TopicPartition {
  /** The offset is -1 with acks=0, which gets no answer. */
  readonly offset: number;
}

// The most bytes that lengths, deltas and attributes can add to a record, and to a header.
const RECORD_OVERHEAD = 36;
const HEADER_OVERHEAD = 10;
const MAX_TIMESTAMP = 2 ** 51;

function sizeOf(what: string, data: Data): number {
  if (typeof data === "string") return Buffer.byteLength(data);
  if (data === null) return 0;
  if (data instanceof Uint8Array) return data.length;
  throw new BadInputError(`A record's ${what} must be a string, a Uint8Array or null, and this is ${typeof data}.`);
}

/** Checks a record, and returns an upper bound on the size of a batch that holds it alone. */
export function measureRecord({ partition, key = null, value, headers, timestamp }: ProducerRecord): number {
  if (partition !== undefined) checkWhole("A record's partition", partition);
  if (timestamp !== undefined) checkWhole("A record's timestamp", timestamp, MAX_TIMESTAMP);
  let size = BATCH_HEADER_BYTES + RECORD_OVERHEAD + sizeOf("key", key) + sizeOf("value", value);
  if (headers === undefined) return size;
  if (!Array.isArray(headers) || !headers.every((header) => typeof header?.key === "string")) {
    throw new BadInputError("A record's headers must be a list of { key, value }, with strings as keys.");
  }
  for (const header of headers) size += HEADER_OVERHEAD + sizeOf("header", header.key) + sizeOf("header", header.value);
  return size;
}

import type { BatchHeader } from "@tidemark/protocol";
import type { ProducerState } from "./producer-state.ts";
import { DamagedLogError } from "./segment.ts";
import type { RecordBatch } from "./record-batch.ts";

export interface ReadLimits {
  /** Nothing at or past this offset is read. */
  readonly below: number;
  readonly maxBytes: number;
  /** Whether to return the first batch even if it is too large. Without that, its reader could never get past it. */
  readonly atLeastOne: boolean;
  /** Whether to leave out the empty batches that compaction keeps only for followers and for recovery. */
  readonly forConsumer?: boolean;
}

/**
 * Takes batches from the front, as far as the limits allow. Damage ends the read, and throws if no batch came before
 * it.
 */
export function takeWithin(
  batches: Iterable<RecordBatch>,
  { below, maxBytes, atLeastOne, forConsumer }: ReadLimits,
  producers: Pick<ProducerState, "lastOffsetOf">,
): Buffer[] {
  const taken: Buffer[] = [];
  let size = 0;
  try {
    for (const { header, bytes } of batches) {
      // The last batch is always sent, so that the consumer gets to the end.
      if (forConsumer && header.lastOffset + 1 < below && isPlaceholder(header, producers)) continue;
      size += header.size;
      if (header.lastOffset >= below || (size > maxBytes && (taken.length > 0 || !atLeastOne))) break;
      taken.push(bytes);
      // Stop where another batch of this size would not fit, before reading one only to find that out.
      if (header.lastOffset + 1 === below || size + header.size > maxBytes) break;
    }
  } catch (error) {
    if (!(error instanceof DamagedLogError) || taken.length === 0) throw error;
  }
  return taken;
}

/**
 * Compaction keeps some empty batches for their headers alone. Kafka has no such batches, and kafka-go fails on them.
 * The exception is a producer's last batch, which Kafka also keeps and serves when it is empty.
 */
function isPlaceholder(batch: BatchHeader, producers: Pick<ProducerState, "lastOffsetOf">): boolean {
  return batch.recordCount === 0 && producers.lastOffsetOf(batch.producerId) !== batch.lastOffset;
}

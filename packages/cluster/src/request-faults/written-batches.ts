import { MalformedError, readBatchHeader, recordsOf, splitBatches } from "@tidemark/protocol";
import type { BatchHeader, Produce, Request, TopicPartition } from "@tidemark/protocol";

export interface WrittenBatch extends TopicPartition {
  readonly header: BatchHeader;
  /** The bytes of the batch's records as text, in lower case. */
  readonly text: string;
}

/** The batches of a Produce request. A malformed request gives none, and is left for the broker to refuse. */
export function batchesIn(topics: Request<typeof Produce>["topics"]): WrittenBatch[] {
  const read = (topic: string, partition: number, batch: Buffer): WrittenBatch => {
    const header = readBatchHeader(batch);
    const records = recordsOf(batch, header);
    return { topic, partition, header, text: records.bytes(records.remaining).toString().toLowerCase() };
  };
  try {
    return topics.flatMap(({ name, partitions }) =>
      partitions.flatMap(({ index, records }) => splitBatches(records).map((batch) => read(name, index, batch))),
    );
  } catch (error) {
    if (error instanceof MalformedError) return [];
    throw error;
  }
}

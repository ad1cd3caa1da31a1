// What a fetch reads from a log, for each of the two kinds of reader.
import { IsolationLevel, readBatchHeader } from "@tidemark/protocol";
import type { FramePart } from "@tidemark/runtime";
import type { Log } from "../log/log.ts";
import type { ReadLimits } from "../log/read-limits.ts";
import { transactionsOf, type AbortedTransaction } from "../transactions/transaction-index.ts";

interface RecordsRead {
  readonly records: FramePart[];
  /** The offset after the last batch, if there is a batch. */
  readonly endOffset: number | undefined;
  abortedTransactions?: AbortedTransaction[];
}

/** Reads batches into memory, and checks those that come from a file. A follower is always served in this way. */
export function readIntoMemory(log: Log, offset: number, limits: ReadLimits): RecordsRead {
  const records = log.read(offset, limits);
  const last = records.at(-1);
  return { records, endOffset: last && readBatchHeader(last).lastOffset + 1 };
}

/** A consumer's large reads go from the file straight to the socket, where the segment allows that. */
export function readForConsumer(log: Log, offset: number, limits: ReadLimits, isolationLevel: number): RecordsRead {
  const region = log.files.segmentAt(offset)?.regionFrom(offset, limits.below, limits.maxBytes);
  const read: RecordsRead = region
    ? { records: [region.part], endOffset: region.endOffset }
    : readIntoMemory(log, offset, limits);
  // Aborted records are sent like any others. The consumer is told which they are, and drops them.
  if (read.endOffset !== undefined && isolationLevel === IsolationLevel.read_committed) {
    read.abortedTransactions = transactionsOf(log).abortedBetween(offset, read.endOffset);
  }
  return read;
}

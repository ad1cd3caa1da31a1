import { TransactionIndex } from "@tidemark/broker";
import { readMarker, type BatchHeader } from "@tidemark/protocol";
import type { ReplicaFiles } from "./replica-files.ts";

export type TransactionFate = "open" | "committed" | "aborted";

export interface TransactionFates {
  /** Of a transactional batch at or past `from`. */
  of(batch: BatchHeader): TransactionFate;
  /** The start of the first transaction that has no marker in the files, or else their end. */
  readonly lastStableOffset: number;
}

/** What the replica's broker would work out. It reads from the last snapshot before `from` to the end of the log. */
export function readTransactionFates(replica: ReplicaFiles, from: number): TransactionFates {
  const snapshot = replica.snapshotUpTo(from);
  const index = new TransactionIndex();
  if (snapshot?.transactions) index.restore(snapshot.transactions);
  let end = snapshot?.segment.endOffset ?? replica.logStartOffset;
  for (const { header, bytes } of replica.batches(end)) {
    index.note(header, readMarker(bytes, header));
    index.noteHighWatermark((end = header.lastOffset + 1));
  }
  index.noteHighWatermark(end);
  const of = ({ producerId, baseOffset }: BatchHeader): TransactionFate => {
    if (baseOffset >= (index.firstOffsetOf(producerId) ?? Infinity)) return "open";
    const isAborted = index.abortedBetween(baseOffset, baseOffset + 1).some((one) => one.producerId === producerId);
    return isAborted ? "aborted" : "committed";
  };
  return { of, lastStableOffset: Math.max(replica.logStartOffset, Math.min(end, index.firstUnstableOffset)) };
}

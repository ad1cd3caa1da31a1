import { hasValidCrc, isControl, isTransactional, readBatchHeader, readMarker } from "@tidemark/protocol";

export interface AbortedTransaction {
  readonly producerId: number;
  readonly firstOffset: number;
}

/**
 * Finds the aborted batches in one fetch response. A leader sends them like any others, and adds the offset at which
 * each aborted transaction starts. The transaction ends at its producer's next abort marker.
 */
export function abortedBatches(batches: readonly Buffer[], aborted: readonly AbortedTransaction[]): Set<Buffer> {
  const ahead = aborted.toSorted((a, b) => b.firstOffset - a.firstOffset);
  const aborting = new Set<number>();
  const found = new Set<Buffer>();
  for (const batch of aborted.length > 0 ? batches : []) {
    const header = readBatchHeader(batch);
    while (ahead.length > 0 && ahead.at(-1)!.firstOffset <= header.lastOffset) aborting.add(ahead.pop()!.producerId);
    if (!isTransactional(header) || !aborting.has(header.producerId)) continue;
    if (!isControl(header)) found.add(batch);
    else if (hasValidCrc(batch) && readMarker(batch, header)?.type === "abort") aborting.delete(header.producerId);
  }
  return found;
}

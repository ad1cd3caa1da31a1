import type { Batch } from "../replica-history.ts";

export interface Marker {
  readonly type: "commit" | "abort";
  readonly offset: number;
}

/**
 * For each transactional batch of one log, the marker that decides it: its producer's next one, whichever transaction
 * that was meant for. A batch that is left out is open.
 */
export function markersOf(log: readonly Batch[]): Map<Batch, Marker> {
  const [next, decided] = [new Map<number, Marker>(), new Map<Batch, Marker>()];
  for (const batch of log.toReversed()) {
    if (batch.transaction === undefined) continue;
    const { producerId, marker } = batch.transaction;
    if (marker) next.set(producerId, { type: marker, offset: batch.from });
    else if (next.has(producerId)) decided.set(batch, next.get(producerId)!);
  }
  return decided;
}

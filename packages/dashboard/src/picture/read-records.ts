import { readReplicaRecords, type ReplicaFiles, type ReplicaRecord } from "@tidemark/cluster";
import type { RecordCell } from "../model.ts";

/** How far the page searches for a marker, so that the cost of a picture does not grow with the log. */
const MAX_SEARCH_BYTES = 1 << 20;

/** The records at the offsets in [`from`, `to`). */
export const readRecords = (files: ReplicaFiles, from: number, to: number): ReplicaRecord[] =>
  readReplicaRecords(files, from, to, MAX_SEARCH_BYTES);

/** How the picture marks a record's part in a transaction, at a moment when the log ended at `leo`. */
export function transactionPart(
  { marker, decidedBy }: Pick<ReplicaRecord, "marker" | "decidedBy">,
  leo: number,
): Pick<RecordCell, "marks" | "isFateUnknown"> {
  if (marker) return { marks: ["marker"] };
  if (decidedBy === undefined) return {};
  if (decidedBy === "unknown") return { isFateUnknown: true };
  if (decidedBy === "open" || decidedBy.offset >= leo) return { marks: ["open"] };
  return decidedBy.type === "abort" ? { marks: ["aborted"] } : {};
}

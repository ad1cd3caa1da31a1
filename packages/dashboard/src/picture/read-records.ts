import type { ReplicaFiles } from "@tidemark/cluster";
import { decodeRecords, isTransactional, readMarker, type MarkerType, type StoredRecord } from "@tidemark/protocol";
import type { RecordCell } from "../model.ts";

/** How far a reader goes for a marker, so that the cost of a picture does not grow with the log. */
const MAX_SEARCH_BYTES = 1 << 20;

export interface Decision {
  readonly type: MarkerType;
  readonly offset: number;
  readonly epoch: number;
}

export interface PlacedRecord extends StoredRecord {
  /** Set if the record is a marker. */
  readonly marker?: MarkerType | undefined;
  /** For a record in a transaction, its producer's next marker, null if none follows, or "unknown" if it is too far. */
  decidedBy?: Decision | null | "unknown";
}

/** The records at the offsets in [`from`, `to`). */
export function readRecords(files: ReplicaFiles, from: number, to: number): PlacedRecord[] {
  const records: PlacedRecord[] = [];
  const undecided = new Map<number, PlacedRecord[]>();
  let searched = 0;
  for (const { bytes, header } of files.batches(from)) {
    const { producerId, baseOffset: offset, lastOffset, leaderEpoch: epoch } = header;
    const type = readMarker(bytes, header)?.type;
    const own: PlacedRecord[] =
      offset < to ? decodeRecords(bytes, header).filter((one) => one.offset >= from && one.offset < to) : [];
    records.push(...own.map((record) => (type ? { ...record, marker: type } : record)));
    if (type) {
      for (const record of undecided.get(producerId) ?? []) record.decidedBy = { type, offset, epoch };
      undecided.delete(producerId);
    } else if (isTransactional(header) && own.length > 0) {
      for (const record of own) record.decidedBy = "unknown";
      undecided.set(producerId, [...(undecided.get(producerId) ?? []), ...own]);
    }
    if (lastOffset + 1 >= to && (undecided.size === 0 || (searched += header.size) > MAX_SEARCH_BYTES)) return records;
  }
  for (const record of [...undecided.values()].flat()) record.decidedBy = null;
  return records;
}

/** What a reader should know of a record's part in a transaction, in a log that ends at `leo`. */
export function transactionPart(
  { marker, decidedBy }: Pick<PlacedRecord, "marker" | "decidedBy">,
  leo: number,
): Pick<RecordCell, "marks" | "isFateUnknown"> {
  if (marker) return { marks: ["marker"] };
  if (decidedBy === undefined) return {};
  if (decidedBy === "unknown") return { isFateUnknown: true };
  if (decidedBy === null || decidedBy.offset >= leo) return { marks: ["open"] };
  return decidedBy.type === "abort" ? { marks: ["aborted"] } : {};
}

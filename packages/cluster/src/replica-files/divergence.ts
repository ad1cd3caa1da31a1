import { decodeRecords, type ScannedBatch, type StoredRecord } from "@tidemark/protocol";
import type { ReplicaFiles } from "./replica-files.ts";

const sameBytes = (a: Buffer | null, b: Buffer | null): boolean => (a === null || b === null ? a === b : a.equals(b));

/** Whether replicas that hold these records at one offset would show a consumer different things. */
export function recordsDiffer(records: readonly StoredRecord[]): boolean {
  return records.some(({ key, value }) => !sameBytes(key, records[0]!.key) || !sameBytes(value, records[0]!.value));
}

/** Steps through one replica's log, a batch or a record at a time. */
class ReplicaCursor {
  batch: ScannedBatch | undefined;
  /** The next offset to compare. It is Infinity at the end of the log. */
  offset = Infinity;
  /** The records of `batch` that have not been taken yet, in reverse order. */
  private records: StoredRecord[] | undefined;

  constructor(private readonly batches: Iterator<ScannedBatch, undefined>) {
    this.nextBatch();
  }

  nextBatch(): void {
    this.batch = this.batches.next().value;
    this.offset = this.batch?.header.baseOffset ?? Infinity;
    this.records = undefined;
  }

  /** Takes the record at `offset`. Returns undefined if compaction has removed that record. */
  takeRecord(): StoredRecord | undefined {
    const { bytes, header } = this.batch!;
    const records = (this.records ??= decodeRecords(bytes, header).reverse());
    const record = records.at(-1)?.offset === this.offset ? records.pop() : undefined;
    if (records.length === 0) this.nextBatch();
    else this.offset = records.at(-1)!.offset;
    return record;
  }
}

/** The offsets at which two replicas hold different records. Batches that are equal byte for byte are not decoded. */
export function divergedOffsets(replicas: readonly ReplicaFiles[]): number[] {
  const cursors = replicas.map((replica) => new ReplicaCursor(replica.batches()));
  const diverged: number[] = [];
  for (;;) {
    const offset = Math.min(...cursors.map((cursor) => cursor.offset));
    if (offset === Infinity) return diverged;
    const here = cursors.filter((cursor) => cursor.offset === offset);
    const { bytes, header } = here[0]!.batch!;
    const overlapping = cursors.filter((cursor) => cursor.offset <= header.lastOffset);
    if (overlapping.every((cursor) => cursor.batch!.bytes.equals(bytes))) {
      for (const cursor of overlapping) cursor.nextBatch();
    } else if (recordsDiffer(here.flatMap((cursor) => cursor.takeRecord() ?? []))) {
      diverged.push(offset);
    }
  }
}

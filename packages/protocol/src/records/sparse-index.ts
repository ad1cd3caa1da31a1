import { crc32c } from "@node-rs/crc32";
import type { BatchPosition, Readable } from "./segment-file.ts";

// The suffix is not ".index", because Kafka's tools would read such a file as Kafka's format.
export const INDEX_SUFFIX = ".offsets";

interface IndexFile extends Readable {
  append(parts: readonly Buffer[]): void;
  truncate(size: number): void;
  close(): void;
}

export interface IndexEntry extends BatchPosition {
  /** The largest timestamp in the segment before this batch. It never falls, so it can be searched like an offset. */
  readonly maxTimestampBefore: number;
}

// An entry holds the offset and the timestamp as doubles, the position, and a CRC-32C of the three.
const ENTRY_BYTES = 24;
const CRC_AT = 20;
const ENTRIES_PER_WRITE = 128;
const ENTRIES_PER_READ = 160;
/** Entries are written at least this often. A reader outside the broker must scan the log past the last written one. */
const LOG_BYTES_PER_WRITE = 256 << 10;

export class DamagedIndexError extends Error {}

/** Where some of a segment's batches start. It is searched on disk, so memory does not grow with the log. */
export class SparseIndex {
  private unwritten: IndexEntry[] = [];

  constructor(readonly file: IndexFile) {}

  get length(): number {
    return this.written + this.unwritten.length;
  }

  add(entry: IndexEntry): void {
    this.unwritten.push(entry);
    const spanned = entry.position - this.unwritten[0]!.position;
    if (this.unwritten.length >= ENTRIES_PER_WRITE || spanned >= LOG_BYTES_PER_WRITE) this.write();
  }

  /** A binary search: `test` must hold up to some entry, and fail after it. Throws a `DamagedIndexError`. */
  findLast(test: (entry: IndexEntry) => boolean): IndexEntry | undefined {
    const recent = this.unwritten.findLast(test);
    if (recent !== undefined) return recent;
    let found: IndexEntry | undefined;
    let block: { first: number; bytes: Buffer } | undefined;
    for (let low = 0, high = this.written; low < high;) {
      if (high - low <= ENTRIES_PER_READ) block ??= { first: low, bytes: this.read(low, high - low) };
      const middle = (low + high) >>> 1;
      const entry = parseEntry(block?.bytes.subarray((middle - block.first) * ENTRY_BYTES) ?? this.read(middle, 1));
      if (test(entry)) [found, low] = [entry, middle + 1];
      else high = middle;
    }
    return found;
  }

  truncate(length: number): void {
    this.unwritten = this.unwritten.slice(0, Math.max(0, length - this.written));
    const size = Math.min(length, this.written) * ENTRY_BYTES;
    if (size < this.file.size()) this.file.truncate(size);
  }

  write(): void {
    if (this.unwritten.length === 0) return;
    const bytes = Buffer.alloc(this.unwritten.length * ENTRY_BYTES);
    this.unwritten.forEach(({ offset, maxTimestampBefore, position }, index) => {
      const entry = bytes.subarray(index * ENTRY_BYTES);
      entry.writeDoubleBE(offset, 0);
      entry.writeDoubleBE(maxTimestampBefore, 8);
      entry.writeUInt32BE(position, 16);
      entry.writeUInt32BE(crc32c(entry.subarray(0, CRC_AT)), CRC_AT);
    });
    this.file.append([bytes]);
    this.unwritten = [];
  }

  private get written(): number {
    return Math.floor(this.file.size() / ENTRY_BYTES);
  }

  private read(first: number, count: number): Buffer {
    return this.file.read(first * ENTRY_BYTES, count * ENTRY_BYTES);
  }
}

function parseEntry(entry: Buffer): IndexEntry {
  const intact = entry.length >= ENTRY_BYTES && entry.readUInt32BE(CRC_AT) === crc32c(entry.subarray(0, CRC_AT));
  if (!intact) throw new DamagedIndexError();
  return { offset: entry.readDoubleBE(0), maxTimestampBefore: entry.readDoubleBE(8), position: entry.readUInt32BE(16) };
}

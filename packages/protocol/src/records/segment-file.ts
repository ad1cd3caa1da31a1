import { BATCH_HEADER_BYTES, BATCH_MAGIC, batchSize, hasValidCrc, readBatchHeader } from "./batch.ts";
import type { BatchHeader } from "./batch.ts";

/** The files of a replica are named for an offset, in 20 digits. */
export const offsetFileName = (offset: number, suffix: string): string => String(offset).padStart(20, "0") + suffix;

/** The offsets that the files with `suffix` are named for, in the order of `names`. */
export function offsetsOfFiles(names: readonly string[], suffix: string): number[] {
  return names.filter((name) => /^\d{20}\./.test(name) && name.slice(20) === suffix).map((name) => parseInt(name, 10));
}

export const SEGMENT_SUFFIX = ".log";

/** A batch boundary in a segment. */
export interface BatchPosition {
  readonly offset: number;
  readonly position: number;
}

export interface ScannedBatch {
  readonly header: BatchHeader;
  readonly bytes: Buffer;
  readonly position: number;
}

export interface SegmentDamage extends BatchPosition {
  readonly problem: string;
}

export interface Readable {
  size(): number;
  read(position: number, length: number): Buffer;
}

/**
 * Reads the batches of a segment in order, checking each. It stops at the end of the file, or with `damage` set at
 * the first batch that is torn or corrupt. Only compaction leaves gaps between batches. For other logs set
 * `mayHaveGaps` to false: no CRC covers a batch's offset, so a gap is the only sign that the offset is damaged.
 */
export class SegmentScanner implements Iterable<ScannedBatch> {
  damage: SegmentDamage | undefined;
  private window: Buffer = Buffer.alloc(0);
  private windowStart = 0;

  constructor(
    private readonly file: Readable,
    private readonly from: BatchPosition,
    private readonly readAheadBytes = 1 << 20,
    private readonly mayHaveGaps = true,
  ) {}

  *[Symbol.iterator](): Iterator<ScannedBatch> {
    let { offset, position } = this.from;
    while (position < this.file.size()) {
      const batch = this.batchAt(offset, position);
      if (typeof batch === "string") {
        this.damage = { offset, position, problem: batch };
        return;
      }
      yield batch;
      offset = batch.header.lastOffset + 1;
      position += batch.header.size;
    }
  }

  private batchAt(offset: number, position: number): ScannedBatch | string {
    const head = this.read(position, BATCH_HEADER_BYTES);
    if (head.length < BATCH_HEADER_BYTES) return "the file ends inside a batch header";
    const size = batchSize(head);
    if (size < BATCH_HEADER_BYTES) return `a batch claims ${size} bytes`;
    if (position + size > this.file.size()) return "the file ends inside a batch";
    const header = readBatchHeader(head);
    // The CRC covers neither the magic byte nor the offset.
    if (header.magic !== BATCH_MAGIC) return `a batch has magic ${header.magic}`;
    const isInPlace = this.mayHaveGaps ? header.baseOffset >= offset : header.baseOffset === offset;
    if (!isInPlace) return `a batch claims offset ${header.baseOffset}`;
    const bytes = this.read(position, size);
    return hasValidCrc(bytes) ? { header, bytes, position } : "a batch fails its CRC";
  }

  private read(position: number, length: number): Buffer {
    if (position + length > this.windowStart + this.window.length) {
      this.window = this.file.read(position, Math.max(length, this.readAheadBytes));
      this.windowStart = position;
    }
    return this.window.subarray(position - this.windowStart, position - this.windowStart + length);
  }
}

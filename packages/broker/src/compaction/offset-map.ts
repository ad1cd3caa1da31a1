// This is roughly what V8 needs for a string and its place in a Map, besides the characters.
const BYTES_PER_ENTRY = 100;
// V8 refuses a Map of more than 2^24 entries, and one batch may add millions.
const MAX_ENTRIES = 2 ** 22;

/** The last offset of each key. It holds whole keys and not their hashes, so two keys are never confused. */
export class OffsetMap {
  private readonly offsets = new Map<string, number>();
  private bytes = 0;

  constructor(private readonly maxBytes: number) {}

  get isFull(): boolean {
    return this.bytes >= this.maxBytes || this.offsets.size >= MAX_ENTRIES;
  }

  put(key: Buffer, offset: number): void {
    const { size } = this.offsets;
    this.offsets.set(key.toString("latin1"), offset);
    if (this.offsets.size > size) this.bytes += key.length + BYTES_PER_ENTRY;
  }

  hasLater(key: Buffer, offset: number): boolean {
    return (this.offsets.get(key.toString("latin1")) ?? -1) > offset;
  }
}

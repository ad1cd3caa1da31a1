const CHUNK_BITS = 12;
const CHUNK_MASK = (1 << CHUNK_BITS) - 1;

type Chunk = Uint8Array | Uint16Array | Uint32Array;

/**
 * An array with one small whole number for each record, which is zero until it is set. A ledger may follow millions of
 * records, so the numbers lie in typed arrays, which are added in chunks and never copied.
 */
export class Column {
  private readonly chunks: Chunk[] = [];

  constructor(private readonly Kind: new (length: number) => Chunk) {}

  get(index: number): number {
    return this.chunks[index >>> CHUNK_BITS]?.[index & CHUNK_MASK] ?? 0;
  }

  set(index: number, value: number): void {
    (this.chunks[index >>> CHUNK_BITS] ??= new this.Kind(CHUNK_MASK + 1))[index & CHUNK_MASK] = value;
  }
}

const CHUNK_BITS = 12;
const CHUNK_MASK = (1 << CHUNK_BITS) - 1;

type Chunk = Uint8Array | Uint16Array | Uint32Array;

/** One small whole number for each record, zero until set. It grows by chunks, so nothing is ever copied. */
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

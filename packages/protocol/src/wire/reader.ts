/** Bytes that do not follow Kafka's protocol. */
export class MalformedError extends Error {
  override readonly name: string = "MalformedError";
}

// One byte on the wire can become an object in memory, so a message's size alone does not bound its cost.
export const MAX_ELEMENTS = 500_000;

/** Reads Kafka's primitive types, checking each length against the bytes that are really there. */
export class Reader {
  /** One instance always lives. If a full garbage collection found none, V8 would discard the class's fast code. */
  static readonly keptAlive = new Reader(Buffer.alloc(0));

  constructor(
    readonly buffer: Buffer,
    public position = 0,
    private elementsLeft = MAX_ELEMENTS,
  ) {}

  get remaining(): number {
    return this.buffer.length - this.position;
  }

  /** Steps over `length` bytes, and returns where they start. */
  skip(length: number): number {
    if (length < 0 || length > this.remaining) {
      throw new MalformedError(`a field claims ${length} bytes where ${this.remaining} remain`);
    }
    this.position += length;
    return this.position - length;
  }

  /** Refuses an array or a list of tags that claims too many elements, before anything is allocated for it. */
  expectElements(count: number): void {
    this.elementsLeft -= count;
    if (count < 0 || count > this.remaining || this.elementsLeft < 0) {
      throw new MalformedError(`an array claims ${count} elements`);
    }
  }

  int8(): number {
    return this.buffer.readInt8(this.skip(1));
  }

  int16(): number {
    return this.buffer.readInt16BE(this.skip(2));
  }

  int32(): number {
    return this.buffer.readInt32BE(this.skip(4));
  }

  int64(): number {
    return readInt64(this.buffer, this.skip(8));
  }

  /** Reads an unsigned varint, which is exact up to 2^53. */
  uvarint(): number {
    let value = 0;
    for (let scale = 1; scale < 2 ** 70; scale *= 128) {
      const byte = this.buffer[this.position++];
      if (byte === undefined) throw new MalformedError("a varint runs past the end");
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
    throw new MalformedError("a varint is longer than ten bytes");
  }

  /** Reads a signed varint, in zigzag encoding. */
  varint(): number {
    // A leader reads six varints for each record, so those of up to 28 bits take a fast path with integers only.
    for (let value = 0, at = this.position, shift = 0; shift < 28 && at < this.buffer.length; shift += 7) {
      const byte = this.buffer[at++]!;
      value |= (byte & 0x7f) << shift;
      if (byte >= 0x80) continue;
      this.position = at;
      return (value >>> 1) ^ -(value & 1);
    }
    const value = this.uvarint();
    return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
  }

  /** Returns a view of the buffer, not a copy. */
  bytes(length: number): Buffer {
    return this.buffer.subarray(this.skip(length), this.position);
  }

  utf8(length: number): string {
    return this.buffer.toString("utf8", this.skip(length), this.position);
  }
}

/** Offsets, timestamps and producer ids stay far below 2^53, so a plain number holds them. */
export function readInt64(buffer: Buffer, at: number): number {
  return buffer.readInt32BE(at) * 2 ** 32 + buffer.readUInt32BE(at + 4);
}

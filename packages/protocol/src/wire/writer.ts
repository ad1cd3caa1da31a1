import { inMemory, type FramePart } from "@tidemark/runtime";

// Smaller buffers are copied in, since each part costs a slot in a vectored write.
const SHARE_BYTES = 1024;

/** Writes Kafka's primitive types. Large buffers are passed on as they are, so a record batch is never copied. */
export class Writer {
  /** One instance always lives, for the reason given at `Reader.keptAlive`. */
  static readonly keptAlive = new Writer();
  private readonly parts: FramePart[] = [];
  private buffer: Buffer;
  private start = 0;
  private position = 0;

  constructor(capacity = 256) {
    this.buffer = Buffer.allocUnsafe(capacity);
  }

  int8(value: number): void {
    this.reserve(1);
    this.position = this.buffer.writeInt8(value, this.position);
  }

  int16(value: number): void {
    this.reserve(2);
    this.position = this.buffer.writeInt16BE(value, this.position);
  }

  int32(value: number): void {
    this.reserve(4);
    this.position = this.buffer.writeInt32BE(value, this.position);
  }

  int64(value: number): void {
    this.reserve(8);
    writeInt64(this.buffer, value, this.position);
    this.position += 8;
  }

  uvarint(value: number): void {
    this.reserve(10);
    this.position = writeUvarint(this.buffer, value, this.position);
  }

  utf8(text: string, byteLength: number): void {
    this.reserve(byteLength);
    this.position += this.buffer.write(text, this.position);
  }

  bytes(bytes: FramePart): void {
    if (bytes.length >= SHARE_BYTES) {
      this.seal();
      this.parts.push(bytes);
    } else if (bytes.length > 0) {
      this.reserve(bytes.length);
      this.buffer.set(inMemory(bytes), this.position);
      this.position += bytes.length;
    }
  }

  finish(): Buffer[] {
    return this.finishFrame().map(inMemory);
  }

  /** Like `finish`, but regions of files stay on disk, for a socket to send from there. */
  finishFrame(): FramePart[] {
    this.seal();
    return this.parts;
  }

  private seal(): void {
    if (this.position > this.start) this.parts.push(this.buffer.subarray(this.start, this.position));
    this.start = this.position;
  }

  private reserve(length: number): void {
    if (this.position + length <= this.buffer.length) return;
    this.seal();
    this.buffer = Buffer.allocUnsafe(Math.max(length, 2 * this.buffer.length));
    this.start = this.position = 0;
  }
}

export function writeInt64(buffer: Buffer, value: number, at: number): void {
  // Java's Long.MAX_VALUE reads as 2^63, which is one too large to write back.
  const high = Math.min(Math.floor(value / 2 ** 32), 2 ** 31 - 1);
  buffer.writeInt32BE(high, at);
  buffer.writeUInt32BE(Math.min(value - high * 2 ** 32, 2 ** 32 - 1), at + 4);
}

/** Returns the position after the value. */
export function writeUvarint(buffer: Buffer, value: number, at: number): number {
  for (; value >= 0x80; value = Math.floor(value / 128)) buffer[at++] = (value & 0x7f) | 0x80;
  buffer[at] = value;
  return at + 1;
}

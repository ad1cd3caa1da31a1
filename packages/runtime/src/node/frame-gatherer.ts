export const PREFIX_BYTES = 4;

// Every gatherer reads into this one buffer, and copies its bytes out before the next read.
const scratch = Buffer.allocUnsafeSlow(64 << 10);

/**
 * Reads a socket without Node's streams, which allocate for each read. A frame gets one buffer, and the bulk of a large
 * one is read straight into it. A peer can thus make it allocate `maxFrameBytes`, so only outgoing connections use it.
 */
export class FrameGatherer {
  private frame = Buffer.allocUnsafe(PREFIX_BYTES);
  private filled = 0;

  /** `deliver` gets each frame with its prefix. If a prefix is out of bounds, `deliver` gets only the prefix. */
  constructor(
    private readonly maxFrameBytes: number,
    private readonly deliver: (bytes: Buffer) => void,
  ) {}

  /** Where the next read should go. */
  nextBuffer(): Buffer {
    return this.frame.length - this.filled > scratch.length ? this.frame.subarray(this.filled) : scratch;
  }

  /** `count` bytes were read into `buffer`, which `nextBuffer` gave. */
  took(count: number, buffer: Uint8Array): void {
    if (buffer !== scratch) return this.advance(count);
    for (let at = 0; at < count;) {
      const copied = scratch.copy(this.frame, this.filled, at, count);
      at += copied;
      this.advance(copied);
    }
  }

  private advance(count: number): void {
    const { frame } = this;
    this.filled += count;
    if (this.filled < frame.length) return;
    const length = frame.readInt32BE();
    if (frame.length === PREFIX_BYTES && length > 0 && length <= this.maxFrameBytes) {
      this.frame = Buffer.allocUnsafe(PREFIX_BYTES + length);
      this.frame.writeInt32BE(length);
      return;
    }
    this.frame = Buffer.allocUnsafe(PREFIX_BYTES);
    this.filled = 0;
    this.deliver(frame);
  }
}

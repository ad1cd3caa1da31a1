import type net from "node:net";
import type { FramePart } from "../environment.ts";
import { NodeFileRegion } from "./file-region.ts";

// Below this many bytes, copying the parts together is cheaper than a vectored write.
const COPY_BYTES = 4096;

/** What a TCP socket has yet to hand to Node or to the kernel, in order. */
export class Outbox {
  bytes = 0;
  private parts: (Buffer | NodeFileRegion)[] = [];
  /** When the first part is a region of a file, this many of its bytes have been sent. */
  private sent = 0;
  private isWaiting = false;

  constructor(
    private readonly tcp: net.Socket,
    private readonly onProgress: () => void,
  ) {}

  add(part: FramePart): void {
    if (part instanceof NodeFileRegion) part.keep();
    this.parts.push(part as Buffer | NodeFileRegion);
    this.bytes += part.length;
  }

  flush(): void {
    while (this.parts.length > 0 && !this.isWaiting && !this.tcp.destroyed) {
      const next = this.parts.findIndex((part) => part instanceof NodeFileRegion);
      if (next === 0) this.sendRegion(this.parts[0] as NodeFileRegion);
      else this.write(this.parts.splice(0, next < 0 ? Infinity : next) as Buffer[]);
    }
  }

  clear(): void {
    for (const part of this.parts.splice(0)) if (part instanceof NodeFileRegion) part.release();
    this.bytes = 0;
  }

  private write(buffers: Buffer[]): void {
    const length = buffers.reduce((sum, buffer) => sum + buffer.length, 0);
    this.bytes -= length;
    if (length <= COPY_BYTES) return void this.tcp.write(Buffer.concat(buffers, length));
    this.tcp.cork();
    for (const part of joinAdjacent(buffers)) this.tcp.write(part);
    this.tcp.uncork();
  }

  private sendRegion(region: NodeFileRegion): void {
    // `_handle` is not public API, but Node has no other way to a socket's descriptor.
    const { fd } = (this.tcp as unknown as { _handle: { fd: number } })._handle;
    // Writing to the descriptor is safe only while Node has nothing queued.
    let count = this.tcp.writableLength === 0 ? region.sendTo(fd, this.sent) : 0;
    if (this.sent + count < region.length) {
      // Node reports room in a socket only by finishing a write, so Node gets the next few bytes to write.
      const piece = region.piece(this.sent + count, COPY_BYTES);
      // Another process has cut the file, and the frame cannot be finished.
      if (piece.length === 0) return void this.tcp.destroy();
      count += piece.length;
      this.isWaiting = true;
      this.tcp.write(piece, () => {
        this.isWaiting = false;
        this.flush();
        this.onProgress();
      });
    }
    this.bytes -= count;
    this.sent += count;
    if (this.sent < region.length) return;
    region.release();
    this.parts.shift();
    this.sent = 0;
  }
}

/** Batches that were read from a file together lie side by side in memory, and can go out as one part. */
function joinAdjacent(parts: readonly Buffer[]): Buffer[] {
  const joined: Buffer[] = [];
  for (let next = 0; next < parts.length;) {
    const first = parts[next++]!;
    const { buffer, byteOffset } = first;
    let { length } = first;
    while (parts[next]?.buffer === buffer && parts[next]!.byteOffset === byteOffset + length) {
      length += parts[next++]!.length;
    }
    joined.push(length === first.length ? first : Buffer.from(buffer, byteOffset, length));
  }
  return joined;
}

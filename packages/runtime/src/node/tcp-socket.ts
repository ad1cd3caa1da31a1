import type net from "node:net";
import type { Socket, SocketEvents } from "../environment.ts";
import { PREFIX_BYTES } from "./frame-gatherer.ts";

const CONGESTED_BYTES = 1 << 20;
// Below this, copying the parts together is cheaper than a vectored write.
const COPY_BYTES = 4096;

/** Turns a TCP stream into length-prefixed frames. It allocates nothing for a frame until all of it has arrived. */
export class TcpSocket implements Socket {
  /** Received, and not yet delivered. */
  heldBytes = 0;
  private chunks: Buffer[] = [];
  private outgoing: Buffer[] = [];
  private outgoingBytes = 0;
  private events: SocketEvents | undefined;
  private paused = false;
  private delivering = false;
  private closed = false;
  private closeReason: string | undefined;

  constructor(
    private readonly tcp: net.Socket,
    private readonly maxFrameBytes: number,
    private readonly onHeldChange?: (bytes: number) => void,
  ) {
    tcp.setNoDelay(true);
    tcp.on("error", () => tcp.destroy());
  }

  get peerHost(): string | undefined {
    return this.tcp.remoteAddress;
  }

  on(events: SocketEvents): void {
    this.events = events;
    const finish = (): void => {
      this.abort();
      events.close(this.closeReason);
    };
    if (this.tcp.closed) return process.nextTick(finish);
    this.tcp.on("close", finish);
    this.tcp.on("drain", () => events.drain?.());
    this.tcp.on("data", (chunk) => this.receive(chunk));
    if (this.heldBytes > 0) process.nextTick(() => this.deliver(this.heldBytes));
  }

  receive(chunk: Buffer): void {
    if (this.closed) return;
    this.chunks.push(chunk);
    const before = this.heldBytes;
    this.heldBytes += chunk.length;
    if (this.events) this.deliver(before);
  }

  send(parts: readonly Buffer[]): void {
    if (this.closed) return;
    // Frames sent in one turn of the event loop share one system call.
    if (this.outgoing.length === 0) process.nextTick(() => this.flush());
    const prefix = Buffer.allocUnsafe(PREFIX_BYTES);
    let length = 0;
    this.outgoing.push(prefix);
    for (const part of parts) {
      this.outgoing.push(part);
      length += part.length;
    }
    prefix.writeInt32BE(length);
    this.outgoingBytes += PREFIX_BYTES + length;
    if (this.outgoingBytes >= CONGESTED_BYTES) this.flush();
  }

  congested(): boolean {
    return this.tcp.writableNeedDrain && this.tcp.writableLength >= CONGESTED_BYTES;
  }

  pause(): void {
    this.paused = true;
    this.tcp.pause();
  }

  resume(): void {
    if (!this.paused) return;
    this.paused = false;
    this.deliver(this.heldBytes);
    if (!this.paused) this.tcp.resume();
  }

  close(): void {
    this.flush();
    this.abort();
  }

  abort(reason?: string): void {
    if (this.closed) return;
    this.closed = true;
    this.closeReason = reason;
    this.tcp.destroy();
    this.chunks = [];
    if (!this.delivering) this.release();
  }

  private release(): void {
    const held = this.heldBytes;
    this.heldBytes = 0;
    this.onHeldChange?.(-held);
  }

  private deliver(heldBefore: number): void {
    if (this.delivering) return;
    this.delivering = true;
    while (!this.paused && !this.closed && this.heldBytes >= PREFIX_BYTES) {
      const first = this.chunks[0]!;
      const length = (first.length >= PREFIX_BYTES ? first : Buffer.concat(this.chunks, PREFIX_BYTES)).readInt32BE();
      if (length < 0 || length > this.maxFrameBytes) this.abort(this.describeBadLength(length));
      else if (this.heldBytes < PREFIX_BYTES + length) break;
      else this.events!.frame(this.take(PREFIX_BYTES + length).subarray(PREFIX_BYTES));
    }
    this.delivering = false;
    if (this.closed) this.heldBytes = 0;
    this.onHeldChange?.(this.heldBytes - heldBefore);
  }

  private describeBadLength(length: number): string {
    const isTlsHandshake = length >>> 16 === 0x1603;
    if (isTlsHandshake) return "the client speaks TLS, which tidemark lacks";
    return `a frame claims ${length} bytes, and the limit is ${this.maxFrameBytes}`;
  }

  private take(length: number): Buffer {
    const first = this.chunks[0]!;
    const bytes = first.length >= length ? first.subarray(0, length) : Buffer.concat(this.chunks, length);
    let whole = 0;
    let rest = length;
    while (rest > 0 && this.chunks[whole]!.length <= rest) rest -= this.chunks[whole++]!.length;
    this.chunks.splice(0, whole);
    if (rest > 0) this.chunks[0] = this.chunks[0]!.subarray(rest);
    this.heldBytes -= length;
    return bytes;
  }

  private flush(): void {
    const { outgoing, outgoingBytes, tcp } = this;
    this.outgoing = [];
    this.outgoingBytes = 0;
    if (outgoingBytes === 0 || this.closed) return;
    if (outgoingBytes <= COPY_BYTES) return void tcp.write(Buffer.concat(outgoing, outgoingBytes));
    tcp.cork();
    for (const part of joinAdjacent(outgoing)) tcp.write(part);
    tcp.uncork();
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

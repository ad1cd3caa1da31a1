import type net from "node:net";
import type { FramePart, Socket, SocketEvents } from "../environment.ts";
import { PREFIX_BYTES } from "./frame-gatherer.ts";
import { Outbox } from "./outbox.ts";

const CONGESTED_BYTES = 1 << 20;

/** Turns a TCP stream into length-prefixed frames. It allocates nothing for a frame until all of it has arrived. */
export class TcpSocket implements Socket {
  /** How many bytes have been received and not yet delivered. */
  heldBytes = 0;
  private chunks: Buffer[] = [];
  private readonly outbox: Outbox;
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
    this.outbox = new Outbox(tcp, () => this.noteDrain());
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
    this.tcp.on("drain", () => this.noteDrain());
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

  send(parts: readonly FramePart[]): void {
    if (this.closed) return;
    const { outbox } = this;
    // Frames sent in one turn of the event loop share one system call.
    if (outbox.bytes === 0) process.nextTick(() => outbox.flush());
    const prefix = Buffer.allocUnsafe(PREFIX_BYTES);
    prefix.writeInt32BE(parts.reduce((sum, part) => sum + part.length, 0));
    outbox.add(prefix);
    for (const part of parts) outbox.add(part);
    if (outbox.bytes >= CONGESTED_BYTES) outbox.flush();
  }

  congested(): boolean {
    const { tcp, outbox } = this;
    return outbox.bytes >= CONGESTED_BYTES || (tcp.writableNeedDrain && tcp.writableLength >= CONGESTED_BYTES);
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
    this.outbox.flush();
    this.abort();
  }

  abort(reason?: string): void {
    if (this.closed) return;
    this.closed = true;
    this.closeReason = reason;
    this.tcp.destroy();
    this.outbox.clear();
    this.chunks = [];
    if (!this.delivering) this.release();
  }

  private noteDrain(): void {
    if (!this.closed && !this.congested()) this.events?.drain?.();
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
}

import { inMemory, type Clock, type FramePart, type Socket, type SocketEvents } from "../environment.ts";
import type { FaultSwitch, LinkEnd } from "./fault-switch.ts";

/** What link faults need to know about the protocol that a socket carries. */
export interface FrameInspector {
  /** Who sent this request. Undefined for tidemark's own observer, which no fault touches. */
  sender(request: Buffer): LinkEnd | undefined;
  isProduce(request: Buffer): boolean;
}

/** Runs actions late, but in their order, even if a later action has a shorter delay. */
class DelayLine {
  private readonly queue: { dueAt: number; action: () => void }[] = [];

  constructor(private readonly clock: Clock) {}

  holdsUp(delayMs: number): boolean {
    return delayMs > 0 || this.queue.length > 0;
  }

  push(delayMs: number, action: () => void): void {
    if (!this.holdsUp(delayMs)) return action();
    if (this.queue.push({ dueAt: this.clock.monotonic() + delayMs, action }) === 1) this.schedule();
  }

  private schedule(): void {
    this.clock.setTimer(this.queue[0]!.dueAt - this.clock.monotonic(), () => {
      const { action } = this.queue.shift()!;
      if (this.queue.length > 0) this.schedule();
      action();
    });
  }
}

/**
 * One end of a connection, under link faults. Both ends of a link between brokers honour a cut, since either may be
 * paused when it begins. Only the accepting end adds delay, and it learns who the peer is from the requests.
 */
export class FaultySocket implements Socket {
  private readonly inbound: DelayLine;
  private readonly outbound: DelayLine;
  private readonly unwatch: () => void;
  private peer: LinkEnd | undefined;
  // Once a frame has vanished, no later one may pass: the peer would match it to the wrong request.
  private stalled = false;
  private muted = false;

  constructor(
    private readonly inner: Socket,
    private readonly faults: FaultSwitch,
    clock: Clock,
    private readonly side: { dialled: number } | { accepted: FrameInspector },
  ) {
    this.inbound = new DelayLine(clock);
    this.outbound = new DelayLine(clock);
    if ("dialled" in side) this.peer = side.dialled;
    this.unwatch = faults.watch(() => this.resetIfHealed());
  }

  get peerHost(): string | undefined {
    return this.inner.peerHost;
  }

  get connectionId(): number | undefined {
    return this.inner.connectionId;
  }

  on(events: SocketEvents): void {
    this.inner.on({
      frame: (frame) => {
        const inspector = "accepted" in this.side ? this.side.accepted : undefined;
        if (inspector) this.peer = inspector.sender(frame);
        this.inbound.push(this.delayMs(), () => {
          if (this.stalls()) return;
          if (this.faults.dropsAcks() && inspector?.isProduce(frame)) this.muted = true;
          events.frame(frame);
        });
      },
      drain: () => events.drain?.(),
      close: (reason) => {
        this.unwatch();
        this.inbound.push(0, () => events.close(reason));
      },
    });
  }

  send(parts: readonly FramePart[]): void {
    if (this.muted) return;
    const delayMs = this.delayMs();
    const frame = this.outbound.holdsUp(delayMs) ? parts.map(inMemory) : parts;
    this.outbound.push(delayMs, () => {
      if (!this.stalls()) this.inner.send(frame);
    });
  }

  congested(): boolean {
    return this.inner.congested();
  }

  pause(): void {
    this.inner.pause();
  }

  resume(): void {
    this.inner.resume();
  }

  close(): void {
    this.outbound.push(0, () => this.inner.close());
  }

  private delayMs(): number {
    return this.peer === undefined || "dialled" in this.side ? 0 : this.faults.delayMs(this.peer);
  }

  private isCut(): boolean {
    return this.peer !== undefined && this.faults.isCut(this.peer);
  }

  private stalls(): boolean {
    return (this.stalled ||= this.isCut());
  }

  private resetIfHealed(): void {
    const healed = this.stalls() ? !this.isCut() : this.muted && !this.faults.dropsAcks();
    if (healed) this.inner.close();
  }
}

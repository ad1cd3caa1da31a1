import type { Clock, Timer } from "@tidemark/runtime";

const CHECKS_PER_SESSION = 6;

/**
 * Notes when each broker was last heard from. This is never stored, so a controller that starts gives every broker a
 * full session.
 */
export class Sessions {
  private readonly lastContact = new Map<number, number>();
  private timer: Timer | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly timeoutMs: number,
    private readonly onExpired: (broker: number, silentMs: number) => void,
  ) {}

  has(broker: number): boolean {
    return this.lastContact.has(broker);
  }

  touch(broker: number): void {
    // The map stays in order of contact, so the longest silent is fenced first.
    this.lastContact.delete(broker);
    this.lastContact.set(broker, this.clock.monotonic());
  }

  end(broker: number): void {
    this.lastContact.delete(broker);
  }

  start(): void {
    const now = this.clock.monotonic();
    const dueAt = Math.min(now + this.checkMs, Math.min(...this.lastContact.values()) + this.timeoutMs);
    this.timer = this.clock.setTimer(dueAt - now, () => this.check(dueAt));
  }

  stop(): void {
    this.timer?.cancel();
  }

  private get checkMs(): number {
    return this.timeoutMs / CHECKS_PER_SESSION;
  }

  private check(dueAt: number): void {
    const now = this.clock.monotonic();
    // A very late timer means that the controller itself was frozen. That time must not count as the brokers' silence.
    const frozen = now - dueAt > this.checkMs;
    for (const [broker, contact] of this.lastContact) {
      if (frozen) this.lastContact.set(broker, Math.min(now, contact + now - dueAt + this.checkMs));
      else if (contact + this.timeoutMs <= now) {
        this.end(broker);
        this.onExpired(broker, Math.round(now - contact));
      }
    }
    this.start();
  }
}

import { setTimeout as sleep } from "node:timers/promises";
import { operation, unlessAway, when, type Etcd } from "./etcd.ts";

export const RETRY_MS = 100;
export const QUICK_CALL_MS = 1000;
export const WRITE_MS = 3000;
const RENEWALS_PER_LEASE = 3;

/** Thrown when the term ends during a write, which may or may not have been stored. */
export class DeposedError extends Error {
  override readonly name = "DeposedError";
}

export const activeKey = (prefix: string): string => `/${prefix}/active`;

/**
 * One controller's time as the active controller. It lasts while the controller's lease holds the key `active`. Safety
 * rests on `condition`, which etcd checks with each write. The local clock only stops a controller that was paused from
 * answering with old state.
 */
export class Term {
  /** Resolves when the term ends, with the reason. */
  readonly ended: Promise<string>;
  readonly condition: object;
  private readonly ending = new AbortController();

  /**
   * Tries to become the active controller. Resolves with undefined if another was quicker. `name` tells people who is
   * active.
   */
  static async campaign(etcd: Etcd, prefix: string, name: string, leaseSeconds: number): Promise<Term | undefined> {
    const key = activeKey(prefix);
    const askedAt = performance.now();
    const { lease, seconds } = await etcd.grant(leaseSeconds, WRITE_MS);
    if (await unlessAway(etcd.transact([when.absent(key)], [operation.put(key, name, lease)], WRITE_MS))) {
      return new Term(etcd, key, lease, 1000 * seconds, askedAt);
    }
    // If we won and only the answer was lost, this frees the key again.
    await etcd.revoke(lease, QUICK_CALL_MS);
    return undefined;
  }

  private constructor(
    private readonly etcd: Etcd,
    key: string,
    readonly lease: string,
    private readonly leaseMs: number,
    /**
     * When the last successful renewal was sent. etcd counts from its arrival, so the term ends here before it does in
     * etcd.
     */
    private renewedAt: number,
  ) {
    const { signal } = this.ending;
    this.condition = when.heldBy(key, lease);
    this.ended = new Promise((resolve) => signal.addEventListener("abort", () => resolve(signal.reason as string)));
    void this.renew();
  }

  get isCurrent(): boolean {
    if (performance.now() - this.renewedAt >= this.leaseMs) this.end("its lease ran out before it could be renewed");
    return !this.ending.signal.aborted;
  }

  end(reason: string): void {
    this.ending.abort(reason);
  }

  /** Lets a standby take over without waiting for the lease to expire. */
  async resign(): Promise<void> {
    this.end("it is stopping");
    await unlessAway(this.etcd.revoke(this.lease, QUICK_CALL_MS));
  }

  /** Repeats a call until etcd answers it. Throws a `DeposedError` if the term ends first. */
  async persist<T>(call: () => Promise<T>): Promise<T> {
    while (this.isCurrent) {
      const answer = await unlessAway(call());
      if (answer !== undefined) return answer;
      await this.pause(RETRY_MS);
    }
    throw new DeposedError(`This controller is no longer the active one: ${await this.ended}.`);
  }

  private async renew(): Promise<void> {
    const intervalMs = this.leaseMs / RENEWALS_PER_LEASE;
    while (this.isCurrent) {
      const sentAt = performance.now();
      const alive = await unlessAway(this.etcd.keepAlive(this.lease, intervalMs));
      if (alive === false) this.end("etcd has ended its lease");
      if (alive) this.renewedAt = sentAt;
      await this.pause(alive ? sentAt + intervalMs - performance.now() : RETRY_MS);
    }
  }

  private pause(ms: number): Promise<void> {
    return sleep(Math.max(0, ms), undefined, { signal: this.ending.signal }).catch(() => {});
  }
}

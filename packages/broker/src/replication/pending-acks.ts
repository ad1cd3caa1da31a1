import { ErrorCode } from "@tidemark/protocol";
import type { Clock } from "@tidemark/runtime";

interface Waiter {
  readonly lastOffset: number;
  readonly finish: (errorCode: number) => void;
}

/**
 * The acks=all writes of one partition that wait for the high watermark. A write that times out or fails here stays in
 * the log.
 */
export class PendingAcks {
  private readonly waiters = new Set<Waiter>();

  constructor(private readonly clock: Clock) {}

  /** Resolves with the error code that `finishBelow` gives, or with REQUEST_TIMED_OUT. */
  wait(lastOffset: number, timeoutMs: number): Promise<number> {
    return new Promise((resolve) => {
      const finish = (errorCode: number): void => {
        this.waiters.delete(waiter);
        timer.cancel();
        resolve(errorCode);
      };
      const waiter = { lastOffset, finish };
      const timer = this.clock.setTimer(timeoutMs, () => finish(ErrorCode.REQUEST_TIMED_OUT));
      this.waiters.add(waiter);
    });
  }

  /** Answers every write that lies wholly below `offset`. */
  finishBelow(offset: number, errorCode: number): void {
    for (const waiter of this.waiters) if (waiter.lastOffset < offset) waiter.finish(errorCode);
  }
}

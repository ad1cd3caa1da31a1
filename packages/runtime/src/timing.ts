import type { Clock, Environment, Timer } from "./environment.ts";

export function sleep(clock: Clock, ms: number): Promise<void> {
  return new Promise((resolve) => clock.setTimer(ms, resolve));
}

/** Calls back at a `monotonic` time, as exactly as the clock can. */
export function atTime(clock: Clock, time: number, callback: () => void): Timer {
  return clock.setTimerAt?.(time, callback) ?? clock.setTimer(Math.max(0, time - clock.monotonic()), callback);
}

/** Calls `task` repeatedly. A function for the interval lets a config change take effect. */
export function every(clock: Clock, intervalMs: number | (() => number), task: () => void): Timer {
  const schedule = (): Timer =>
    clock.setTimer(typeof intervalMs === "number" ? intervalMs : intervalMs(), () => {
      timer = schedule();
      task();
    });
  let timer = schedule();
  return { cancel: () => timer.cancel() };
}

/** Runs work that nobody awaits. An error in it is a bug, and stops the process. */
export function background(env: Environment, work: Promise<unknown>): void {
  work.catch(env.halt);
}

/** Rejects with `timeout()` unless `work` settles first. The work itself goes on. */
export function withTimeout<T>(clock: Clock, ms: number, work: Promise<T>, timeout: () => Error): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = clock.setTimer(ms, () => reject(timeout()));
    work.finally(() => timer.cancel()).then(resolve, reject);
  });
}

/** A condition variable: code waits on it until the state that it guards has changed. */
export class Signal {
  private readonly waiters = new Set<() => void>();

  constructor(private readonly clock: Clock) {}

  notify(): void {
    for (const waiter of this.waiters) waiter();
  }

  /** Resolves true at the next `notify`, or false after the time-out. */
  wait(timeoutMs = Infinity): Promise<boolean> {
    return this.watch(() => true, timeoutMs);
  }

  /** Resolves true once `condition` holds, now or at a `notify`, or false after the time-out. */
  until(condition: () => boolean, timeoutMs = Infinity): Promise<boolean> {
    return condition() ? Promise.resolve(true) : this.watch(condition, timeoutMs);
  }

  private watch(condition: () => boolean, timeoutMs: number): Promise<boolean> {
    return new Promise((resolve) => {
      const finish = (met: boolean): void => {
        this.waiters.delete(waiter);
        timer?.cancel();
        resolve(met);
      };
      const waiter = (): void => {
        if (condition()) finish(true);
      };
      const timer = timeoutMs === Infinity ? undefined : this.clock.setTimer(timeoutMs, () => finish(false));
      this.waiters.add(waiter);
    });
  }
}

import type { Clock, Timer } from "@tidemark/runtime";
import type { Scheduled, Scheduler } from "./scheduler.ts";

/** Simulated time starts here, so that timestamps are the same in every run. */
export const START_OF_TIME = 1_767_225_600_000;

const timerOf = (event: Scheduled): Timer => ({ cancel: () => void (event.run = undefined) });

/** One run of one program. Once it is dead nothing reaches it, and nothing that it still does has any effect. */
export class SimProcess {
  alive = true;
  paused = false;
  readonly clock: Clock;
  /** These run when the process dies. They do what an operating system would, such as closing its sockets. */
  readonly onExit = new Set<() => void>();
  private readonly postponed: Scheduled[] = [];

  constructor(
    private readonly scheduler: Scheduler,
    private readonly onHalt: (error: unknown) => void,
    /** True for the process that drives a simulation. It may read every disk, and disk faults pass it by. */
    readonly isDriver = false,
  ) {
    this.clock = {
      now: () => START_OF_TIME + Math.floor(scheduler.now),
      monotonic: () => scheduler.now,
      // Node's timers, too, take whole milliseconds.
      setTimer: (delayMs, callback) => timerOf(this.at(scheduler.now + Math.ceil(delayMs), callback)),
      setTimerAt: (time, callback) => timerOf(this.at(time, callback, true)),
    };
  }

  at(time: number, callback: () => void, isLast = false): Scheduled {
    const run = (): void => {
      if (!this.alive) return;
      if (this.paused || (this.postponed.length > 0 && this.postponed[0] !== event)) this.postponed.push(event);
      else this.guard(callback);
    };
    const event = this.scheduler.at(time, run, isLast);
    return event;
  }

  /** The events that fell due during the pause now run in order, each as a step of its own. */
  resume(): void {
    if (!this.paused) return;
    this.paused = false;
    const next = (): void => {
      if (this.paused || this.postponed.length === 0) return;
      this.postponed[0]!.run?.();
      this.postponed.shift();
      this.scheduler.at(0, next);
    };
    this.scheduler.at(0, next);
  }

  kill(): void {
    if (!this.alive) return;
    this.alive = false;
    for (const cleanUp of this.onExit) cleanUp();
  }

  readonly halt = (error: unknown): void => {
    if (this.alive) this.onHalt(error);
  };

  private guard(callback: () => void): void {
    try {
      callback();
    } catch (error) {
      this.halt(error);
    }
  }
}

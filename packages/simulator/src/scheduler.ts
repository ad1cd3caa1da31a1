import TinyQueue from "tinyqueue";

const STEPS_PER_TURN = 5000;
/** Adding this to an event's order puts the event behind all others that are due at the same time. */
const LAST = 2 ** 52;
const SETTLED = Promise.resolve();

export interface Scheduled {
  readonly at: number;
  readonly order: number;
  /** Undefined once the event is cancelled. */
  run: (() => void) | undefined;
}

/** Virtual time. It runs one event, lets every promise that this settles run on, and only then takes the next. */
export class Scheduler {
  now = 0;
  /** Called after each event, when everything has come to rest. */
  readonly afterStep = new Set<() => void>();
  private readonly queue = new TinyQueue<Scheduled>([], (a, b) => a.at - b.at || a.order - b.order);
  private scheduled = 0;
  private steps = 0;

  /** When the next event is due. */
  get nextAt(): number {
    while (this.queue.length > 0 && this.queue.peek()!.run === undefined) this.queue.pop();
    return this.queue.peek()?.at ?? Infinity;
  }

  at(time: number, run: () => void, isLast = false): Scheduled {
    const event = { at: Math.max(time, this.now), order: this.scheduled++ + (isLast ? LAST : 0), run };
    this.queue.push(event);
    return event;
  }

  /** Runs events until `isDone`, and passes on whatever one of them throws. */
  run(isDone: () => boolean, limitMs: number): Promise<void> {
    return new Promise((resolve, reject) => {
      const step = (): void => {
        try {
          for (const check of this.afterStep) check();
          if (isDone()) return resolve();
          this.runNext(limitMs);
          if (++this.steps % STEPS_PER_TURN === 0) nextTurn();
          else void SETTLED.then(tick);
        } catch (error) {
          reject(error);
        }
      };
      /* oxlint-disable no-restricted-globals */
      // A tick that is queued from a microtask runs after all microtasks, so every promise has settled by then.
      // Now and then the real event loop gets a turn, so that signals and output are not starved.
      const tick = (): void => process.nextTick(step);
      const nextTurn = (): void => void setImmediate(step);
      nextTurn();
    });
  }

  private runNext(limitMs: number): void {
    if (this.nextAt === Infinity) throw new Error("The simulation waits for something that can never happen.");
    const event = this.queue.pop()!;
    if (event.at > limitMs) throw new Error(`The simulation has not ended after ${limitMs} ms of virtual time.`);
    this.now = event.at;
    event.run!();
  }
}

import { background, every, type Environment, type Timer } from "@tidemark/runtime";
import type { CommandRecords } from "./command-records.ts";
import type { NumberedWriter } from "./numbered-writer.ts";

const TICK_MS = 10;
/** After a stall, no more than this much of the missed time is made up. */
const MAX_BURST_MS = 100;

interface TrafficOptions {
  readonly perSecond: number;
  readonly count: number | undefined;
  readonly producer: string;
  readonly commandRecords: CommandRecords | undefined;
}

/** Background load: sends at a steady rate, without waiting for answers. */
export class Traffic {
  private readonly timer: Timer;
  /** How many records may be sent now. It grows with time, and each record uses up one. */
  private credit = 1;
  private left: number;

  constructor(
    env: Environment,
    writer: NumberedWriter,
    { perSecond, count, producer, commandRecords }: TrafficOptions,
  ) {
    this.left = count ?? Infinity;
    let lastTick = env.clock.monotonic();
    this.timer = every(env.clock, TICK_MS, () => {
      const now = env.clock.monotonic();
      this.credit = Math.min(this.credit, 1) + (Math.min(now - lastTick, MAX_BURST_MS) * perSecond) / 1000;
      lastTick = now;
      for (; this.credit >= 1 && this.left > 0 && writer.ledger.count("pending") < writer.maxPending; this.left--) {
        if (commandRecords?.tryReserve() === false) break;
        this.credit--;
        background(env, writer.send({ producer }));
      }
      if (this.left === 0 || commandRecords?.problem) this.stop();
    });
  }

  /** Records still to be sent. */
  get remaining(): number {
    return this.left;
  }

  stop(): void {
    this.left = 0;
    this.timer.cancel();
  }
}

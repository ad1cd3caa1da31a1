import type { ActionName } from "@tidemark/cluster";
import { atTime, background, type Timer } from "@tidemark/runtime";
import { MEMBER_ACTIONS, type Drill, type Step, type StepValues } from "../language/schema.ts";
import { producerNames, transactionalProducers } from "../language/settings.ts";
import { endArgs, isName, joinArgs, produceArgs, splitStep, timeOf } from "../language/step.ts";
import type { DrillWatch } from "../runner/drill-watch.ts";

/** A step that begins later than this after its time is pointed out. Real timers are never exact. */
const LATE_MS = 100;

/**
 * The group member or transactional producer that does a step, if any. Like a real program, each of them does one thing
 * at a time, so its steps wait for each other.
 */
function actorOf(step: Step, drill: Drill): string | undefined {
  const [name, value] = splitStep(step);
  if (["join", "leave", "crash"].includes(name)) return joinArgs(value as StepValues["join"]).member;
  if (MEMBER_ACTIONS.includes(name as ActionName)) return isName(value) ? value : undefined;
  const [first] = producerNames(drill);
  if (["begin", "commit", "abort"].includes(name)) return endArgs(value as StepValues["commit"]).producer ?? first;
  if (name !== "produce") return undefined;
  const { producer = first! } = produceArgs(value as StepValues["produce"]);
  return transactionalProducers(drill).includes(producer) ? producer : undefined;
}

/** Starts each step that has an `at` at its time, whatever the other steps are doing. */
export class TimedSteps {
  /** The clock's monotonic time at `at: 0`. */
  readonly origin: number;
  isCancelled = false;
  private readonly waiting: { time: number; begin: () => void; cancel: () => void }[] = [];
  private readonly unfinished = new Set<Promise<void>>();
  private readonly lastOfActor = new Map<string | undefined, Promise<void>>();
  private timer: Timer | undefined;

  constructor(
    private readonly watch: DrillWatch,
    private readonly drill: Drill,
    private readonly run: (step: Step, number: number) => Promise<unknown>,
  ) {
    this.origin = watch.cluster.env.clock.monotonic();
  }

  /** Schedules a step, and resolves once it is done. Steps must be added in the order of their times. */
  add(step: Step, number: number): Promise<void> {
    const time = this.origin + timeOf(step)!;
    const done = new Promise<void>((resolve, reject) => {
      const begin = (): void => {
        const actor = actorOf(step, this.drill);
        const earlier = this.lastOfActor.get(actor);
        if (actor !== undefined) this.lastOfActor.set(actor, done);
        (earlier ? earlier.then(() => this.begin(step, number, time)) : this.begin(step, number, time)).then(
          resolve,
          reject,
        );
      };
      if (this.waiting.push({ time, begin, cancel: resolve }) === 1) this.setTimer();
    });
    this.unfinished.add(done);
    background(
      this.watch.cluster.env,
      done.then(() => this.unfinished.delete(done)),
    );
    return done;
  }

  /** Resolves once every step added so far is done, and every other timer that is due at that instant has fired. */
  async finish(): Promise<void> {
    const { clock } = this.watch.cluster.env;
    await Promise.all(this.unfinished);
    await new Promise<void>((resolve) => atTime(clock, clock.monotonic(), resolve));
  }

  /** Drops the steps that have not begun. */
  cancel(): void {
    this.isCancelled = true;
    this.timer?.cancel();
    for (const { cancel } of this.waiting.splice(0)) cancel();
  }

  private async begin(step: Step, number: number, time: number): Promise<void> {
    const lateMs = Math.round(this.watch.cluster.env.clock.monotonic() - time);
    if (lateMs > LATE_MS) this.watch.note(`step ${number} begins ${lateMs} ms after its time`);
    await this.run(step, number);
  }

  private setTimer(): void {
    this.timer = atTime(this.watch.cluster.env.clock, this.waiting[0]!.time, () => {
      const { begin } = this.waiting.shift()!;
      if (this.waiting.length > 0) this.setTimer();
      begin();
    });
  }
}

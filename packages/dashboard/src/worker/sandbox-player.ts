import type { Settings } from "@tidemark/metadata";
import { messageOf } from "@tidemark/runtime";
import type { Focus } from "../model.ts";
import { SPEEDS, type Playback, type SandboxPast, type ShownSandbox } from "../sandbox/model.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";

const TICK_MS = 100;
/** How long slow motion rests on each message. */
const MESSAGE_MS = 1400;

/** What the page may ask of its sandbox. */
export type SandboxCommand = keyof Pick<
  Sandbox,
  | "act"
  | "produce"
  | "configure"
  | "traffic"
  | "join"
  | "beginTransaction"
  | "changeSettings"
  | "load"
  | "goBackTo"
  | "count"
>;

/** Runs a sandbox by the real clock, and gives it the page's commands one at a time. */
export class SandboxPlayer {
  private playback: Playback = { isPlaying: false, speed: "slow", showsRoutine: false };
  private queue: Promise<unknown> = Promise.resolve();
  private timer: ReturnType<typeof setTimeout> | undefined;
  private isSearching = false;

  constructor(
    private readonly sandbox: Sandbox,
    private readonly show: (state: ShownSandbox) => unknown,
    /** Reports an error in work that the page is not waiting for. */
    private readonly fail: (message: string) => unknown,
  ) {}

  watch(focus: Focus): Promise<void> {
    return this.inTurn(() => (this.sandbox.focus = focus));
  }

  do(command: SandboxCommand, args: unknown[]): Promise<void> {
    return this.inTurn(async () => {
      const jumps = command === "goBackTo" || command === "load" || command === "changeSettings";
      await (this.sandbox[command] as (...given: unknown[]) => Promise<unknown>)(...args);
      this.playback = { ...this.playback, stop: undefined, ...(jumps && { isPlaying: false }) };
    });
  }

  play(change: Partial<Playback>): Promise<void> {
    return this.inTurn(() => {
      this.playback = { ...this.playback, stop: undefined, ...change };
      this.sandbox.showsRoutine = this.playback.showsRoutine;
      this.tickIn(0);
    });
  }

  nextMessage(): Promise<void> {
    return this.inTurn(async () => {
      const isStuck = !(await this.sandbox.nextMessage()) && this.sandbox.canGoOn;
      this.playback = { ...this.playback, isPlaying: false, stop: isStuck ? "no-message" : undefined };
    });
  }

  pastAt(time: number, focus: Focus): SandboxPast {
    return this.sandbox.pastAt(time, focus);
  }

  file(settings?: Settings): Promise<string> {
    return this.queue.then(() => this.sandbox.file(settings));
  }

  private tickIn(ms: number): void {
    clearTimeout(this.timer);
    if (!this.playback.isPlaying) return;
    this.timer = setTimeout(() => void this.inTurn(() => this.tick()).catch(this.report), ms);
  }

  /** A cluster that is too busy for the chosen speed runs as fast as it can. */
  private async tick(): Promise<void> {
    const { speed, isPlaying } = this.playback;
    if (!isPlaying) return;
    const due = performance.now() + TICK_MS;
    const options = { stopsAtMessage: speed === "slow", isEnough: () => performance.now() > due };
    const hasArrived = await this.sandbox.run(TICK_MS * SPEEDS[speed], options);
    this.tickIn(hasArrived ? MESSAGE_MS : due - performance.now());
  }

  private inTurn(work: () => unknown): Promise<void> {
    const done = this.queue.then(work).then(() => this.publish());
    this.queue = done.catch(() => {});
    return done;
  }

  /** Sends the state, and waits until the page has taken it, so that states do not pile up for a slow page. */
  private async publish(): Promise<void> {
    const state = await this.sandbox.state();
    if (!this.sandbox.canGoOn) {
      this.playback = { ...this.playback, isPlaying: false, stop: state.ending ? undefined : "time-limit" };
    }
    await this.show({ ...state, playback: this.playback });
    if (!state.ending?.isSearching || this.isSearching) return;
    this.isSearching = true;
    this.sandbox
      .searchRemedies()
      .then(() => this.inTurn(() => (this.isSearching = false)))
      .catch(this.report);
  }

  private readonly report = (error: unknown): void => void this.fail(messageOf(error));
}

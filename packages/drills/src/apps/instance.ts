import { every, type Clock, type Timer } from "@tidemark/runtime";
import { wholeLines, type AppCommand, type AppProcess } from "./app-host.ts";
import type { Commands } from "./commands.ts";

const RESTART_MS = 500;
const MAX_OUTPUT_CHARS = 64 << 20;

/** One start of an instance, until its processes have gone. */
export interface InstanceRun {
  readonly instance: Instance;
  /** How often the instance had been started before. */
  readonly number: number;
  readonly startedAt: number;
  /** Infinity until the processes have gone. */
  endedAt: number;
  state: "up" | "paused" | "ending" | "down";
}

interface InstanceHooks {
  /** Takes whole lines of standard output. It is left out if the lines are not judged, which saves searching them. */
  readonly onLines?: ((lines: string, run: InstanceRun) => void) | undefined;
  onStderr(text: string): void;
  /** Called when the instance has exited by itself. Returns whether to start it again. */
  onExit(instance: Instance, ending: string): boolean;
  /** Called at intervals after such an exit. The instance is started again once this returns true. */
  mayRestart(downMs: number): boolean;
  onFlood(instance: Instance, limit: string): void;
}

/** One copy of an app, kept running as a supervisor would. */
export class Instance {
  run: InstanceRun = { instance: this, number: -1, startedAt: 0, endedAt: -1, state: "down" };
  /** The end of what the instance printed on both streams, in its last run that printed anything. */
  lastOutput = "";
  private process: AppProcess | undefined;
  private restart: Timer | undefined;
  private printed = 0;
  private lastToPrint: InstanceRun | undefined;

  constructor(
    /** The instance's name: "billing", or "billing/1" if the app has several instances. */
    readonly name: string,
    private readonly command: () => Pick<AppCommand, "run" | "env">,
    private readonly context: { readonly commands: Commands; readonly clock: Clock },
    private readonly hooks: InstanceHooks,
  ) {}

  /** Whether the instance runs, or has exited by itself and is about to be started again. */
  get isWanted(): boolean {
    return this.run.state === "up" || this.restart !== undefined;
  }

  start(): void {
    this.cancelRestart();
    if (this.run.state !== "down") return;
    const [{ clock }, number] = [this.context, this.run.number + 1];
    const run: InstanceRun = (this.run = {
      instance: this,
      number,
      startedAt: clock.now(),
      endedAt: Infinity,
      state: "up",
    });
    const { onLines } = this.hooks;
    const takeLines = onLines && wholeLines((lines) => onLines(lines, run));
    const onStdout = (text: string): void => {
      if (this.keep(text)) takeLines?.(text);
    };
    const onStderr = (text: string): void => {
      if (this.keep(text)) this.hooks.onStderr(text);
    };
    this.process = this.context.commands.host.launch({ ...this.command(), onStdout, onStderr });
    void this.process.ended.then((ending) => {
      takeLines?.(undefined);
      const wasAsked = run.state === "ending";
      [run.state, run.endedAt] = ["down", clock.now()];
      if (wasAsked || !this.hooks.onExit(this, ending)) return;
      this.restart = every(clock, RESTART_MS, () => this.hooks.mayRestart(clock.now() - run.endedAt) && this.start());
    });
  }

  setPaused(isPaused: boolean): void {
    if (this.run.state !== "up" && this.run.state !== "paused") return;
    this.process!.signal(isPaused ? "SIGSTOP" : "SIGCONT");
    this.run.state = isPaused ? "paused" : "up";
  }

  async end(graceMs: number): Promise<void> {
    this.cancelRestart();
    if (this.run.state === "down") return;
    this.run.state = "ending";
    await this.process!.end(graceMs);
  }

  private cancelRestart(): void {
    this.restart?.cancel();
    this.restart = undefined;
  }

  /** Adds a piece of output to `lastOutput`. Returns false once the instance has printed too much. */
  private keep(text: string): boolean {
    if (this.printed > MAX_OUTPUT_CHARS) return false;
    this.lastOutput = this.context.commands.tailOf(this.lastToPrint === this.run ? this.lastOutput : "", text);
    this.lastToPrint = this.run;
    this.printed += text.length;
    if (this.printed > MAX_OUTPUT_CHARS) this.hooks.onFlood(this, `${MAX_OUTPUT_CHARS >> 20} MiB`);
    return true;
  }
}

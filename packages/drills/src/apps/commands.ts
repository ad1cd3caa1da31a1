import { hidePasswords, type Clock } from "@tidemark/runtime";
import { seconds } from "@tidemark/wording";
import { neverStarted, type AppCommand, type AppHost, type AppProcess } from "./app-host.ts";

const TIMEOUT_MS = 30_000;
const [MAX_OUTPUT_CHARS, MAX_LINE_CHARS] = [512 << 20, 16 << 20];
const KEPT_CHARS = 2000;
const [SHOWN_LINES, SHOWN_CHARS] = [3, 300];

export interface CommandResult {
  /** How the command failed, such as "exited with status 1". Undefined if it succeeded. */
  readonly failure: string | undefined;
  /** True if running the command again would fail in the same way. */
  readonly isPermanent: boolean;
  /** The end of the command's standard error, in quotes. Empty if it wrote nothing there. */
  readonly lastStderr: string;
  /** The end of the command's output, in quotes, or empty. After a failure, standard error is preferred. */
  readonly lastOutput: string;
}

export const describeFailure = ({ failure, lastOutput }: CommandResult): string =>
  `${failure}. ${lastOutput ? `Its last output: ${lastOutput}` : "It printed nothing"}`;

type Command = Pick<AppCommand, "run" | "env" | "input"> & {
  /** Takes each piece of output. To end a command that prints too much, it returns a phrase that says so. */
  readonly onStdout?: (text: string) => string | undefined;
};

/** Runs a drill's commands that must end by themselves: `inputs`, `outputs` and `reset`. */
export class Commands {
  private readonly running = new Set<AppProcess>();

  constructor(
    readonly host: AppHost,
    private readonly clock: Clock,
    private readonly passwords: readonly string[],
  ) {}

  hide(text: string): string {
    return hidePasswords(text, this.passwords);
  }

  /** Appends `text` to the tail of a stream. Passwords are hidden before the cut, which could leave half of one. */
  tailOf(earlier: string, text: string): string {
    return this.hide((earlier + text.slice(-2 * KEPT_CHARS)).slice(-2 * KEPT_CHARS)).slice(-KEPT_CHARS);
  }

  async run({ onStdout, ...command }: Command): Promise<CommandResult> {
    const tails = { stdout: "", stderr: "" };
    let [printed, lineChars] = [0, 0];
    let stop: { why: string; isPermanent: boolean } | undefined;
    const end = (why: string, isPermanent: boolean): void => {
      stop ??= { why, isPermanent };
      void process.end(0);
    };
    const taker = (stream: keyof typeof tails) => (text: string) => {
      if (stop) return;
      tails[stream] = this.tailOf(tails[stream], text);
      printed += text.length;
      if (printed > MAX_OUTPUT_CHARS) return end(`printed more than ${MAX_OUTPUT_CHARS >> 20} MiB`, true);
      if (stream === "stderr") return;
      lineChars = text.includes("\n") ? text.length - text.lastIndexOf("\n") : lineChars + text.length;
      const flood =
        lineChars > MAX_LINE_CHARS ? `printed a line of more than ${MAX_LINE_CHARS >> 20} MiB` : onStdout?.(text);
      if (flood) end(flood, true);
    };
    const process = this.host.launch({ ...command, onStdout: taker("stdout"), onStderr: taker("stderr") });
    const timer = this.clock.setTimer(TIMEOUT_MS, () => end(`did not end within ${seconds(TIMEOUT_MS)}`, false));
    this.running.add(process);
    const ending = await process.ended;
    this.running.delete(process);
    timer.cancel();
    const failure = stop?.why ?? (ending === "exited with status 0" ? undefined : ending);
    const [first, second] = failure ? [tails.stderr, tails.stdout] : [tails.stdout, tails.stderr];
    return {
      failure,
      isPermanent: stop?.isPermanent ?? neverStarted(ending),
      lastStderr: this.quote(tails.stderr.trim()),
      lastOutput: this.quote(first.trim() || second.trim()),
    };
  }

  /** The end of a command's output, for a message. */
  quote(text: string): string {
    const lines = this.hide(text.slice(-KEPT_CHARS)).split(/\r?\n/).slice(-SHOWN_LINES);
    return text && JSON.stringify(lines.join(" ").replace(/\s+/g, " ").slice(-SHOWN_CHARS));
  }

  async close(): Promise<void> {
    await Promise.all([...this.running].map((process) => process.end(0)));
  }
}

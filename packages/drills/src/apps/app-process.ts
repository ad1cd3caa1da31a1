/** One run of a user's command, with all the processes that it starts. */
export interface AppProcess {
  /** Resolves once all its output has been delivered, with how it ended, such as "exited with status 1". */
  readonly ended: Promise<string>;
  signal(name: "SIGSTOP" | "SIGCONT"): void;
  /** Sends SIGTERM, and SIGKILL after `graceMs`. With no grace, only SIGKILL. */
  end(graceMs: number): Promise<string>;
}

export interface AppCommand {
  readonly run: string;
  /** Over this process's own. */
  readonly env: Readonly<Record<string, string>>;
  onStdout(text: string): void;
  /** Without it, standard error is this process's own. */
  onStderr?(text: string): void;
}

export type AppLauncher = (command: AppCommand) => AppProcess;

/** Returns a function that takes a stream's pieces, and at its end `undefined`. `onLines` gets whole lines only. */
export function wholeLines(onLines: (lines: string[]) => void): (text: string | undefined) => void {
  let rest = "";
  return (text = "\n") => {
    const end = text.lastIndexOf("\n");
    if (end >= 0) onLines((rest + text.slice(0, end)).split("\n").map((line) => line.replace(/\r$/, "")));
    rest = end >= 0 ? text.slice(end + 1) : rest + text;
  };
}

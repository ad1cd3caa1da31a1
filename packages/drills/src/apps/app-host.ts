// What a drill needs of the machine that it runs on, for users' commands and for what those connect to.
import type { Address } from "@tidemark/runtime";
import type { DependencyGate } from "../dependencies/dependency.ts";
import type { ApiResponse, ApiCall } from "../destinations/api-calls.ts";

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
  /** All of its standard input. */
  readonly input?: string | undefined;
  onStdout(text: string): void;
  /** Without it, standard error is this process's own. */
  onStderr?(text: string): void;
}

/** Something that listens on loopback. */
export interface LocalServer {
  readonly address: Address;
  close(): Promise<void>;
}

export interface AppHost {
  readonly variables: Readonly<Record<string, string | undefined>>;
  readonly launch: (command: AppCommand) => AppProcess;
  /** It tries `target` before it resolves. `onUnreachable` hears of each try that fails, with a word such as ECONNREFUSED. */
  proxy(target: Address, gate: DependencyGate, onUnreachable: (reason: string) => void): Promise<LocalServer>;
  api(
    answer: ApiResponse,
    gate: DependencyGate,
    carryOut: (call: ApiCall) => void,
    onTrouble: (reason: string) => void,
  ): Promise<LocalServer>;
}

/** Whether an ending says that the shell could not find or run the command. */
export const neverStarted = (ending: string): boolean => /status 12[67]$|^could not/.test(ending);

/** Returns a function that takes a stream's pieces, and at its end `undefined`. `onLines` gets whole lines only. */
export function wholeLines(onLines: (lines: string) => void): (text: string | undefined) => void {
  let rest = "";
  return (text = "\n") => {
    const end = text.lastIndexOf("\n");
    if (end >= 0) onLines(rest + text.slice(0, end));
    rest = end >= 0 ? text.slice(end + 1) : rest + text;
  };
}

// What a drill needs from the machine that it runs on: to start the user's commands, and to serve what they connect to.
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
  /** Variables that are added to tidemark's own environment. */
  readonly env: Readonly<Record<string, string>>;
  /** The command's whole standard input. */
  readonly input?: string | undefined;
  onStdout(text: string): void;
  /** If this is left out, the command writes to tidemark's own standard error. */
  onStderr?(text: string): void;
}

/** A proxy or an API that listens on loopback. */
export interface LocalServer {
  readonly address: Address;
  close(): Promise<void>;
}

export interface AppHost {
  readonly variables: Readonly<Record<string, string | undefined>>;
  readonly launch: (command: AppCommand) => AppProcess;
  /**
   * Starts a TCP proxy in front of `target`, after trying once to connect to it. `onUnreachable` is called for each
   * connection to `target` that fails, with a reason such as ECONNREFUSED.
   */
  proxy(target: Address, gate: DependencyGate, onUnreachable: (reason: string) => void): Promise<LocalServer>;
  /** Starts an HTTP API that gives `answer` to every call that the gate lets pass. */
  api(
    answer: ApiResponse,
    gate: DependencyGate,
    carryOut: (call: ApiCall) => void,
    onTrouble: (reason: string) => void,
  ): Promise<LocalServer>;
}

/** Whether an ending says that the shell could not find or run the command. */
export const neverStarted = (ending: string): boolean => /status 12[67]$|^could not/.test(ending);

/** Collects a stream into whole lines for `onLines`. Call the result with each piece, and with undefined at the end. */
export function wholeLines(onLines: (lines: string) => void): (text: string | undefined) => void {
  let rest = "";
  return (text = "\n") => {
    const end = text.lastIndexOf("\n");
    if (end >= 0) onLines(rest + text.slice(0, end));
    rest = end >= 0 ? text.slice(end + 1) : rest + text;
  };
}

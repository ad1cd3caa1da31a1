import { spawn } from "node:child_process";
import type { Readable } from "node:stream";
import { Reaper, within } from "@tidemark/cluster/node";
import type { AppCommand, AppProcess } from "../apps/app-host.ts";

/**
 * How long to wait for the pipes to close after SIGKILL. Only a process that has left the group keeps them open longer.
 */
const DRAIN_MS = 2000;

/**
 * A reaper is a process that kills the commands if tidemark itself dies. All running commands share one, since an
 * `outputs` command starts several times a second.
 */
let shared: { reaper: Reaper; users: number } | undefined;

function reapLater(group: number): () => Promise<void> {
  const own = (shared ??= { reaper: new Reaper(), users: 0 });
  const forget = own.reaper.watch(-group);
  own.users++;
  return async () => {
    forget();
    if (--own.users > 0) return;
    shared = undefined;
    await own.reaper.close();
  };
}

/** Runs a command in a process group of its own, so that signals reach all that it starts. */
export function launchInShell(command: AppCommand, folder = "."): AppProcess {
  // SIGTERM ends the shell at once, while its children may take longer. They inherit the fourth pipe, so "close" comes
  // only when they have all gone.
  const child = spawn("/bin/sh", ["-c", command.run], {
    cwd: folder,
    env: { ...process.env, ...command.env },
    detached: true,
    stdio: [command.input === undefined ? "ignore" : "pipe", "pipe", command.onStderr ? "pipe" : "inherit", "pipe"],
  });
  const forget = child.pid === undefined ? undefined : reapLater(child.pid);
  // Ignore the error from a command that does not read its input. Its output will show what is wrong.
  child.stdin?.on("error", () => {}).end(command.input);
  child.stdout!.setEncoding("utf8").on("data", (text: string) => command.onStdout(text));
  child.stderr?.setEncoding("utf8").on("data", (text: string) => command.onStderr!(text));
  (child.stdio[3] as Readable).resume();
  let isOver = false;
  const signal = (name: NodeJS.Signals): void => {
    try {
      if (!isOver) process.kill(-child.pid!, name);
    } catch {
      // The group has already gone.
    }
  };
  const ended = new Promise<string>((resolve) => {
    child.on("error", (error) => resolve(`could not be run in ${folder} (${error.message})`));
    child.on("close", (status, name) => resolve(name ? `was killed by ${name}` : `exited with status ${status}`));
  }).finally(() => {
    // A child that has closed the pipes would otherwise outlive the drill.
    signal("SIGKILL");
    isOver = true;
    return forget?.();
  });
  const end = async (graceMs: number): Promise<string> => {
    if (graceMs > 0) for (const name of ["SIGTERM", "SIGCONT"] as const) signal(name);
    if (graceMs > 0 && (await within(graceMs, ended))) return ended;
    signal("SIGKILL");
    if (!(await within(DRAIN_MS, ended))) for (const pipe of child.stdio) pipe?.destroy();
    return ended;
  };
  return { ended, signal, end };
}

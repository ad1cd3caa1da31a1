import { spawn } from "node:child_process";
import type { Readable } from "node:stream";
import { Reaper, within } from "@tidemark/cluster/node";
import type { AppLauncher } from "../apps/app-process.ts";

/** Only a process that has left the group can keep a pipe open for longer after SIGKILL. */
const DRAIN_MS = 2000;

/** Runs commands in a shell in `folder`, each in a process group of its own, so that signals reach all that it starts. */
export function shellApps(folder = "."): AppLauncher {
  return (command) => {
    // The shell dies at once of a SIGTERM. The fourth pipe stays open while its children take their time.
    const child = spawn("/bin/sh", ["-c", command.run], {
      cwd: folder,
      env: { ...process.env, ...command.env },
      detached: true,
      stdio: ["ignore", "pipe", command.onStderr ? "pipe" : "inherit", "pipe"],
    });
    const reaper = new Reaper();
    if (child.pid !== undefined) reaper.watch(-child.pid);
    child.stdout!.setEncoding("utf8").on("data", (text: string) => command.onStdout(text));
    child.stderr?.setEncoding("utf8").on("data", (text: string) => command.onStderr!(text));
    (child.stdio[3] as Readable).resume();
    let isOver = false;
    const ended = new Promise<string>((resolve) => {
      child.on("error", (error) => resolve(`could not be run in ${folder} (${error.message})`));
      child.on("close", (status, name) => resolve(name ? `was killed by ${name}` : `exited with status ${status}`));
    }).finally(() => ((isOver = true), reaper.close()));
    const signal = (name: NodeJS.Signals): void => {
      try {
        if (!isOver) process.kill(-child.pid!, name);
      } catch {
        // The group has already gone.
      }
    };
    const end = async (graceMs: number): Promise<string> => {
      if (graceMs > 0) for (const name of ["SIGTERM", "SIGCONT"] as const) signal(name);
      if (graceMs > 0 && (await within(graceMs, ended))) return ended;
      signal("SIGKILL");
      if (!(await within(DRAIN_MS, ended))) for (const pipe of child.stdio) pipe?.destroy();
      return ended;
    };
    return { ended, signal, end };
  };
}

import { spawn, type ChildProcessByStdio } from "node:child_process";
import type { Writable } from "node:stream";

// The supervisor writes a line with the ids of its living children whenever they change. The pipe closes when the
// supervisor ends, however it ends, and the shell then kills the processes on the last line.
const SCRIPT = `
while read -r line; do pids=$line; done
[ -z "$pids" ] || kill -9 $pids
[ -z "$1" ] || rm -rf "$1" || { sleep 1; rm -rf "$1"; }`;

/**
 * Kills the child processes that a supervisor leaves behind if it is itself killed. The children cannot be left to
 * notice that themselves, because a paused process notices nothing. A shell does the watching, since it costs no
 * start-up time and hardly any memory.
 */
export class Reaper {
  private readonly pids = new Set<number>();
  private readonly shell: ChildProcessByStdio<Writable, null, null>;
  private readonly ended: Promise<unknown>;

  /** `scratchDir` is deleted at the end. */
  constructor(scratchDir = "") {
    // The shell has a process group of its own, so that the Ctrl-C that ends the supervisor does not end it too.
    this.shell = spawn("/bin/sh", ["-c", SCRIPT, "tidemark-reaper", scratchDir], {
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    });
    this.shell.stdin.on("error", () => {});
    this.ended = new Promise((resolve) => this.shell.on("close", resolve).on("error", resolve));
  }

  /** Watches `pid` until the returned function is called. */
  watch(pid: number): () => void {
    const tell = (): void => void this.shell.stdin.write(`${[...this.pids].join(" ")}\n`);
    this.pids.add(pid);
    tell();
    return () => {
      this.pids.delete(pid);
      tell();
    };
  }

  async close(): Promise<void> {
    this.shell.stdin.end();
    await this.ended;
  }
}

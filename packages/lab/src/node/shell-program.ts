import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import type { ProgramLauncher } from "../drill/program-load.ts";
import { within } from "./node-process.ts";
import { Reaper } from "./reaper.ts";

const GRACE_MS = 10_000;

/** Runs the user's command in a shell, in a process group of its own, so that signals reach all that it starts. */
export function shellProgram(command: string): ProgramLauncher {
  return ({ bootstrapServers, topic }, claim) => {
    const env = { ...process.env, KAFKA_BOOTSTRAP_SERVERS: bootstrapServers, KAFKA_TOPIC: topic };
    const child = spawn("/bin/sh", ["-c", command], { env, detached: true, stdio: ["ignore", "pipe", "inherit"] });
    const group = -child.pid!;
    const reaper = new Reaper();
    reaper.watch(group);
    createInterface({ input: child.stdout, crlfDelay: Infinity }).on("line", (line) => line !== "" && claim(line));
    let ending: string | undefined;
    const closed = new Promise<true>((resolve) =>
      child.on("close", (status, signal) => {
        ending = signal ? `was killed by ${signal}` : `exited with status ${status}`;
        resolve(true);
      }),
    );
    const stop = async (): Promise<void> => {
      try {
        process.kill(group, "SIGTERM");
      } catch {
        // The group has already gone.
      }
      await within(GRACE_MS, closed);
      await reaper.close();
      child.stdout.destroy();
    };
    let stopping: Promise<void> | undefined;
    return {
      get ending() {
        return ending;
      },
      stop: () => (stopping ??= stop()),
    };
  };
}

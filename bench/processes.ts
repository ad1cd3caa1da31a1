// What Linux says of a cluster's processes.
import { readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const TICKS_PER_SECOND = 100;

const sum = (pids: readonly number[], measure: (pid: number) => number): number =>
  pids.reduce((total, pid) => total + measure(pid), 0);

/** The user and system time that start at a field of a process's stat file, numbered as in proc(5). */
function secondsAt(pid: number, field: number): number {
  const afterName = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]!.split(" ");
  const [user, system] = afterName.slice(field - 3);
  return (Number(user) + Number(system)) / TICKS_PER_SECOND;
}

export const cpuSeconds = (pids: readonly number[]): number => sum(pids, (pid) => secondsAt(pid, 14));

/** Of the programs that this process has run to their end. */
export const finishedChildrenCpuSeconds = (): number => secondsAt(process.pid, 16);

/** The sum of each process's peak resident memory since the last call. Shared pages count once for each. */
export function takePeakMiB(pids: readonly number[]): number {
  return sum(pids, (pid) => {
    const kiB = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))![1]);
    writeFileSync(`/proc/${pid}/clear_refs`, "5");
    return kiB / 1024;
  });
}

/** The share of one core that the processes use over the next `ms`. */
export async function coresUsed(pids: readonly number[], ms: number): Promise<number> {
  const before = cpuSeconds(pids);
  await sleep(ms);
  return (cpuSeconds(pids) - before) / (ms / 1000);
}

/** Waits out a JVM's compiler, or the deletion of a topic, so that it is not charged to the next run. */
export async function untilQuiet(pids: readonly number[]): Promise<void> {
  for (let tries = 0; tries < 15 && (await coresUsed(pids, 200)) > 0.2; tries++);
}

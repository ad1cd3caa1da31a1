import { fork, type ChildProcess } from "node:child_process";
import { createInterface } from "node:readline";
import { setTimeout as delay } from "node:timers/promises";
import type { ClusterEvent } from "@tidemark/metadata";
import type { Faults } from "@tidemark/runtime";
import type { FromChild, ToChild } from "./child-messages.ts";
import type { Reaper } from "./reaper.ts";

// A broker's heap is small, while hundreds of megabytes of buffers pass through it each second. V8 takes that for
// growth, and by default marks the whole heap again and again. Frequent small collections free the buffers instead.
// With many partitions, V8 would also learn to allocate the objects of each append as if they were there to stay.
const NODE_FLAGS = [
  "--max-semi-space-size=8",
  "--no-incremental-marking",
  "--no-allocation-site-pretenuring",
  "--single-threaded-gc",
  "--v8-pool-size=1",
];

const MAX_STDERR_CHARS = 4000;
// How long to wait for a child to apply new faults. Only a child that was stopped from another shell takes this long,
// and it applies the faults when it is resumed.
const FAULTS_APPLIED_MS = 3000;

interface ProcessExit {
  readonly code: number | null;
  readonly signal: string | null;
  /** What the process said as it failed. */
  readonly problem?: string;
  /** True if the process ended because `kill` or `end` was called. */
  readonly wasAsked: boolean;
}

/** Resolves with `work`, or undefined after the time-out, whose timer does not keep this process alive. */
export function within<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
  return Promise.race([work, delay(ms, undefined, { ref: false })]);
}

/**
 * One run of a broker or the controller, as a child process. Every promise here resolves at the latest when it exits.
 */
export class NodeProcess<Launch> {
  paused = false;
  exit: ProcessExit | undefined;
  /** Resolves once the process has exited, and its last event has been passed on. */
  readonly exited: Promise<ProcessExit>;
  readonly bound: Promise<unknown>;
  readonly serving: Promise<unknown>;
  private readonly child: ChildProcess;
  private wasAsked = false;
  private readonly awaitingFaults: (() => void)[] = [];

  constructor(entry: string, title: string, reaper: Reaper, onEvent: (event: ClusterEvent) => void) {
    // The child is detached, so that Ctrl-C reaches only the supervisor, which stops the children in order.
    this.child = fork(entry, [title], {
      detached: true,
      execArgv: NODE_FLAGS,
      // These nodes use no TLS, and Node would spend 0.1 s of each start on reading a company's extra certificates.
      env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined },
      stdio: ["ignore", "pipe", "pipe", "ipc"],
    });
    if (this.child.pid !== undefined) this.child.on("exit", reaper.watch(this.child.pid));
    let stderr = "";
    const complain = (text: string): void => void (stderr = (stderr + text).slice(-MAX_STDERR_CHARS));
    this.child.on("error", (error) => complain(error.message));
    this.child.stderr!.setEncoding("utf8").on("data", complain);
    createInterface({ input: this.child.stdout! }).on("line", (line) => {
      const event = parseEvent(line);
      if (event) onEvent(event);
    });
    this.exited = new Promise((resolve) =>
      this.child.on("close", (code, signal) => {
        const problem = (code !== 0 && signal !== "SIGKILL" && stderr.trim()) || undefined;
        this.exit = { code, signal, problem, wasAsked: this.wasAsked && (code === 0 || signal === "SIGKILL") };
        for (const done of this.awaitingFaults.splice(0)) done();
        resolve(this.exit);
      }),
    );
    this.bound = this.message("bound");
    this.serving = this.message("serving");
    this.child.on("message", ({ type }: FromChild) => type === "faults-applied" && this.awaitingFaults.shift()?.());
  }

  get pid(): number | null {
    return this.exit ? null : (this.child.pid ?? null);
  }

  launch(launch: Launch): void {
    this.send({ type: "launch", launch });
  }

  /** Answers the broker's gate whenever it asks whether a fault with `times` may touch one more request. */
  giveTurns(takeTurn: (fault: number) => boolean): void {
    this.child.on("message", (message: FromChild) => {
      if (message.type === "wants-turn") this.send({ type: "turn", isGiven: takeTurn(message.fault) });
    });
  }

  async setFaults(faults: Faults): Promise<void> {
    if (this.exit) return;
    const applied = new Promise<void>((resolve) => this.awaitingFaults.push(resolve));
    this.send({ type: "faults", faults });
    if (!this.paused) await within(FAULTS_APPLIED_MS, applied);
  }

  setPaused(paused: boolean): void {
    this.child.kill(paused ? "SIGSTOP" : "SIGCONT");
    this.paused = paused;
  }

  async kill(): Promise<void> {
    this.wasAsked = true;
    this.child.kill("SIGKILL");
    await this.exited;
  }

  /** Asks the process to end, and kills it if it has not by the deadline. */
  async end(how: "controlled-shutdown" | "close", deadlineMs: number): Promise<void> {
    this.wasAsked = true;
    if (how === "close") this.send({ type: "close" });
    else this.child.kill("SIGTERM");
    this.setPaused(false);
    if (!(await within(deadlineMs, this.exited))) await this.kill();
  }

  private send(message: ToChild<Launch>): void {
    // A send fails only if the child has died, which `exited` reports.
    this.child.send(message, () => {});
  }

  private message(type: FromChild["type"]): Promise<unknown> {
    return new Promise((resolve) => {
      this.child.on("message", (message: FromChild) => message.type === type && resolve(message));
      void this.exited.then(resolve);
    });
  }
}

/** Returns undefined for a line that is no event, such as one that a kill cut short. */
function parseEvent(line: string): ClusterEvent | undefined {
  try {
    const { level: _level, ...event } = JSON.parse(line);
    return typeof event.kind === "string" ? event : undefined;
  } catch {
    return undefined;
  }
}

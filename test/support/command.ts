// Runs tidemark's commands: the built ones as a user does, or their source within the test's own process.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { format } from "node:util";
import { onTestFinished, vi } from "vitest";

export const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));

/** For `expect.poll`. */
export const PATIENTLY = { timeout: 45_000, interval: 100 };

export function scratchFolder(): string {
  const dir = mkdtempSync(join(tmpdir(), "tidemark-test-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  return dir;
}

/** Starts a command, which is killed at the end of the test if it still runs. */
export function launch(args: (string | number)[], input = "") {
  const child = spawn(process.execPath, [CLI, ...args.map(String)]);
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
  child.stdin.on("error", () => {}).end(input);
  const ended = once(child, "close").then(([code]) => ({ code, ...output }));
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await ended;
  });
  return { child, output, ended };
}

export const tidemark = (...args: (string | number)[]) => launch(args).ended;

/**
 * Gives the same result as `tidemark` without the cost of starting a process. It suits a command that reads no standard
 * input and waits for no signal. It borrows the console, so only one may run at a time.
 */
export async function inProcess(...args: (string | number)[]) {
  const { describeFailure, parseCommandLine } = await import("@tidemark/cli/node");
  const output = { stdout: "", stderr: "" };
  const spies = [
    vi.spyOn(process.stdout, "write").mockImplementation((text) => Boolean((output.stdout += text))),
    vi.spyOn(console, "log").mockImplementation((...values) => (output.stdout += `${format(...values)}\n`)),
    vi.spyOn(console, "error").mockImplementation((...values) => (output.stderr += `${format(...values)}\n`)),
  ];
  try {
    const run = await parseCommandLine(args.map(String));
    await run();
    return { code: process.exitCode ?? 0, ...output };
  } catch (error) {
    const { message, exitCode } = describeFailure(error);
    return { code: exitCode, stdout: output.stdout, stderr: `${output.stderr}${message}\n` };
  } finally {
    process.exitCode = undefined;
    for (const spy of spies) spy.mockRestore();
  }
}

/** Runs `tidemark up --json`, and resolves once it serves. */
export async function up(dir: string, ...args: (string | number)[]) {
  const command = launch(["up", "--json", "--dir", dir, ...args]);
  const [line] = await Promise.race([
    once(createInterface({ input: command.child.stdout }), "line"),
    command.ended.then(({ stderr }) => Promise.reject(new Error(stderr))),
  ]);
  const status = JSON.parse(line);
  return { ...command, status, pids: [status.controller, ...status.brokers].map(({ pid }) => pid) as number[] };
}

// Runs other people's programs, and reads what they print.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

export type Command = readonly [file: string, ...args: string[]];

const started: Program[] = [];

/** Ends what a failed test left running. */
export async function killPrograms(): Promise<void> {
  await Promise.all(started.map((program) => program[Symbol.asyncDispose]()));
}

export class Program {
  readonly lines: string[] = [];
  stderr = "";
  /** The exit status, or null after a signal. */
  readonly exited: Promise<number | null>;
  private readonly child;

  constructor(
    readonly command: Command,
    options: { cwd?: string; onLine?: (line: string) => void } = {},
  ) {
    const [file, ...args] = command;
    this.child = spawn(file, args, { cwd: options.cwd });
    createInterface(this.child.stdout).on("line", (line) => {
      this.lines.push(line);
      options.onLine?.(line);
    });
    this.child.stderr.on("data", (chunk) => (this.stderr += chunk));
    this.child.on("error", (error) => (this.stderr += `Cannot run ${file}: ${error.message}`));
    // A program that stops reading says why by its exit status.
    this.child.stdin.on("error", () => {});
    this.exited = new Promise((resolve) => this.child.on("close", resolve));
    started.push(this);
  }

  write(text: string): void {
    this.child.stdin.write(text);
  }

  /** Ends the input, and returns the output. Throws unless the program succeeds. */
  async finish(): Promise<string> {
    this.child.stdin.end();
    const status = await this.exited;
    const output = this.lines.join("\n");
    if (status === 0) return output;
    throw new Error(`${this.command[0]} ended with status ${status}:\n${output.slice(-3000)}\n${this.stderr}`);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.child.kill("SIGKILL");
    // The children of a killed shell would keep these pipes open, and `exited` would never resolve.
    this.child.stdout.destroy();
    this.child.stderr.destroy();
    await this.exited;
  }
}

export function run(command: Command, { input = "", cwd }: { input?: string; cwd?: string } = {}): Promise<string> {
  const program = new Program(command, { cwd });
  program.write(input);
  return program.finish();
}

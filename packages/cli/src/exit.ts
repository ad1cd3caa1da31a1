import { inspect } from "node:util";
import { ConfigError } from "@tidemark/metadata";
import { ExplainedError } from "@tidemark/runtime";

/** An expected failure gets only its message. Anything else is a bug, and gets a stack trace. */
export function describeFailure(error: unknown): { message: string; exitCode: number } {
  if (error instanceof ExplainedError) return { message: error.message, exitCode: error.exitCode };
  if (error instanceof ConfigError) return { message: error.message, exitCode: 2 };
  return { message: inspect(error), exitCode: 1 };
}

export function exitWith(error: unknown): never {
  const { message, exitCode } = describeFailure(error);
  console.error(message);
  process.exit(exitCode);
}

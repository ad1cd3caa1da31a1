import { ConfigError } from "@tidemark/metadata";
import { ExplainedError } from "@tidemark/runtime";

/** Ends the process. An expected failure is one line; only a bug gets a stack trace. */
export function exitWith(error: unknown): never {
  const expected = error instanceof ExplainedError || error instanceof ConfigError;
  console.error(expected ? error.message : error);
  process.exit(error instanceof ExplainedError ? error.exitCode : error instanceof ConfigError ? 2 : 1);
}

import { writeSync } from "node:fs";
import { inspect } from "node:util";
import { ExplainedError } from "../errors.ts";

/** Ends the process at once. An expected failure gets one line; a bug gets its stack. */
export function haltProcess(error: unknown): never {
  const explained = error instanceof ExplainedError;
  writeSync(2, `${explained ? error.message : inspect(error)}\n`);
  process.exit(explained ? error.exitCode : 1);
}

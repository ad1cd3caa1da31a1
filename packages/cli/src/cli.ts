#!/usr/bin/env node
import { parseCommandLine } from "./command-line.ts";
import { exitWith } from "./exit.ts";

// A closed pipe is no failure. It means that the reader has all that it wants, as in `tidemark consume | head`.
process.stdout.on("error", (error: NodeJS.ErrnoException) =>
  error.code === "EPIPE" ? process.exit() : exitWith(error),
);

try {
  const run = await parseCommandLine(process.argv.slice(2));
  await run();
} catch (error) {
  exitWith(error);
}

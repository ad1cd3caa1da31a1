#!/usr/bin/env node
import yargs from "yargs";
import { hideBin } from "yargs/helpers";
import manifest from "../../../package.json" with { type: "json" };
import { commands } from "./commands/index.ts";
import { exitWith } from "./exit.ts";
import { checkValues, usageError, type Declared } from "./arguments/usage.ts";

// The reader has all that it wants, as in `tidemark consume | head`.
process.stdout.on("error", (error: NodeJS.ErrnoException) =>
  error.code === "EPIPE" ? process.exit() : exitWith(error),
);

const words = hideBin(process.argv);
const parser = yargs(words);
const declared = (): Declared => (parser as unknown as { getOptions(): Declared }).getOptions();
try {
  await parser
    .scriptName("tidemark")
    .usage(`${manifest.description}\n\nUsage: $0 <command> [options]`)
    .epilogue('Start with "tidemark up --demo" or "tidemark drill unclean-election". Each command has its own --help.')
    .parserConfiguration({ "dot-notation": false, "greedy-arrays": false })
    .command(commands)
    .demandCommand()
    .strict()
    .check((argv) => checkValues(argv, declared()))
    .version(manifest.version)
    .alias("help", "h")
    .locale("en")
    .wrap(Math.min(process.stdout.columns || 120, 120))
    .fail((message: string | null, error: Error | undefined) => {
      if (error instanceof Error && error.name !== "YError") throw error;
      const usages = commands.map(({ command }) => String(command));
      throw usageError(message ?? error?.message ?? "", words, usages, declared());
    })
    .parseAsync();
} catch (error) {
  exitWith(error);
}

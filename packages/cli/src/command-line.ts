// Turns the words that a user typed into the work of one command.
import yargs, { type Argv } from "yargs";
import manifest from "../../../package.json" with { type: "json" };
import type { Command } from "./arguments/command.ts";
import { checkValues, usageError, type DeclaredOptions } from "./arguments/usage.ts";
import { COMMANDS } from "./commands/index.ts";

function declareArguments(parser: Argv, { positionals = {}, options, examples = [] }: Command): Argv {
  for (const [name, positional] of Object.entries(positionals)) parser.positional(name, positional);
  const lines = examples.flatMap(([words, effect]) => [`  # ${effect}`, `  tidemark ${words}`]);
  return parser.options(options).epilogue(lines.length === 0 ? "" : ["Examples:", ...lines].join("\n"));
}

/**
 * Resolves with a function that runs the command, or rejects with a `BadInputError`. For `--help` and `--version` it
 * prints the answer, and the function has nothing left to do.
 */
export async function parseCommandLine(words: string[]): Promise<() => Promise<void>> {
  let work = async (): Promise<void> => {};
  const parser = yargs(words);
  const declared = (): DeclaredOptions => (parser as unknown as { getOptions(): DeclaredOptions }).getOptions();
  for (const command of COMMANDS) {
    parser.command({
      command: command.usage,
      describe: command.describe,
      builder: (own) => declareArguments(own, command),
      handler: (argv) => void (work = () => command.run(argv)),
    });
  }
  await parser
    .scriptName("tidemark")
    .usage(`${manifest.description}\n\nUsage: $0 <command> [options]`)
    .epilogue('Start with "tidemark up --demo" or "tidemark drill unclean-election". Each command has its own --help.')
    .parserConfiguration({ "dot-notation": false, "greedy-arrays": false })
    .demandCommand()
    .strict()
    .check((argv) => checkValues(argv, declared()))
    .version(manifest.version)
    .alias("help", "h")
    .locale("en")
    .wrap(Math.min(process.stdout.columns || 120, 120))
    .exitProcess(false)
    .fail((message: string | null, error: Error | undefined) => {
      if (error instanceof Error && error.name !== "YError") throw error;
      const usages = COMMANDS.map(({ usage }) => usage);
      throw usageError(message ?? error?.message ?? "", words, usages, declared());
    })
    .parseAsync();
  return work;
}

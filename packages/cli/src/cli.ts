#!/usr/bin/env node
import yargs, { type CommandModule } from "yargs";
import { hideBin } from "yargs/helpers";
import manifest from "../../../package.json" with { type: "json" };
import { actionCommands } from "./commands/actions.ts";
import { brokerCommand } from "./commands/broker.ts";
import { checkCommand } from "./commands/check.ts";
import { consumeCommand } from "./commands/consume.ts";
import { controllerCommand } from "./commands/controller.ts";
import { drillCommand } from "./commands/drill.ts";
import { electCommand } from "./commands/elect.ts";
import { exploreCommand } from "./commands/explore.ts";
import { logsCommand } from "./commands/logs.ts";
import { matrixCommand } from "./commands/matrix.ts";
import { produceCommand } from "./commands/produce.ts";
import { reassignCommand } from "./commands/reassign.ts";
import { statusCommand } from "./commands/status.ts";
import { topicsCommand } from "./commands/topics.ts";
import { upCommand } from "./commands/up.ts";
import { exitWith } from "./exit.ts";
import { checkValues, usageError, type Declared } from "./usage.ts";

// In the order of the help. Each loads its work only when it runs.
const commands = [
  upCommand,
  statusCommand,
  drillCommand,
  matrixCommand,
  exploreCommand,
  topicsCommand,
  produceCommand,
  consumeCommand,
  logsCommand,
  checkCommand,
  reassignCommand,
  electCommand,
  ...actionCommands,
  controllerCommand,
  brokerCommand,
] as CommandModule[];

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

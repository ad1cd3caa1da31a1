#!/usr/bin/env node
import yargs, { type Arguments } from "yargs";
import { hideBin } from "yargs/helpers";
import { BadInputError } from "@tidemark/runtime";
import manifest from "../../../package.json" with { type: "json" };
import { actionCommands } from "./commands/actions.ts";
import { brokerCommand } from "./commands/broker.ts";
import { controllerCommand } from "./commands/controller.ts";
import { checkCommand } from "./commands/check.ts";
import { consumeCommand } from "./commands/consume.ts";
import { electCommand } from "./commands/elect.ts";
import { reassignCommand } from "./commands/reassign.ts";
import { statusCommand } from "./commands/status.ts";
import { produceCommand } from "./commands/produce.ts";
import { topicsCommand } from "./commands/topics.ts";
import { drillCommand } from "./commands/drill.ts";
import { exploreCommand } from "./commands/explore.ts";
import { logsCommand } from "./commands/logs.ts";
import { matrixCommand } from "./commands/matrix.ts";
import { upCommand } from "./commands/up.ts";
import { exitWith } from "./exit.ts";

/** yargs reads a repeated option as a list, and a word where a number belongs as NaN. */
function checkValues(argv: Arguments, declared: unknown): true {
  const { key, array, string } = declared as { key: object; array: string[]; string: string[] };
  for (const name of Object.keys(key)) {
    const value = argv[name];
    if (Array.isArray(value) && !array.includes(name)) throw new BadInputError(`Give --${name} only once.`);
    if (Number.isNaN(value)) throw new BadInputError(`--${name} must be a number.`);
    if (value === "" && string.includes(name)) throw new BadInputError(`--${name} needs a value.`);
  }
  return true;
}

// The reader has all that it wants, as in `tidemark consume | head`.
process.stdout.on("error", (error: NodeJS.ErrnoException) =>
  error.code === "EPIPE" ? process.exit() : exitWith(error),
);

try {
  await yargs(hideBin(process.argv))
    .scriptName("tidemark")
    .usage(`${manifest.description}\n\nUsage: $0 <command> [options]`)
    .parserConfiguration({ "dot-notation": false, "greedy-arrays": false })
    .command(upCommand)
    .command(statusCommand)
    .command(reassignCommand)
    .command(electCommand)
    .command(topicsCommand)
    .command(produceCommand)
    .command(consumeCommand)
    .command(checkCommand)
    .command(logsCommand)
    .command(actionCommands)
    .command(drillCommand)
    .command(matrixCommand)
    .command(exploreCommand)
    .command(controllerCommand)
    .command(brokerCommand)
    .demandCommand(1, "Name a command, such as up or drill.")
    .recommendCommands()
    .strict()
    .check(checkValues)
    .version(manifest.version)
    .alias("help", "h")
    .locale("en")
    .wrap(Math.min(process.stdout.columns || 120, 120))
    .fail((message: string | null, error: Error | undefined) => {
      if (error instanceof Error && error.name !== "YError") throw error;
      const problem = (message ?? error?.message ?? "").replace(/\s*\n\s*/g, " ").replace(/(?<![.?])$/, ".");
      throw new BadInputError(`${problem} See "tidemark --help".`);
    })
    .parseAsync();
} catch (error) {
  exitWith(error);
}

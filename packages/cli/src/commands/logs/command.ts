import type { ArgumentsOf, Command } from "../../arguments/command.ts";
import { dirOption, jsonOption } from "../../arguments/options.ts";

export const logs = {
  usage: "logs",
  describe: "Show the replicas' records side by side, read from disk",
  options: {
    topic: { type: "string", demandOption: true, requiresArg: true, describe: "The topic" },
    partition: { type: "number", default: 0, requiresArg: true, describe: "The partition" },
    from: {
      type: "number",
      requiresArg: true,
      defaultDescription: "near the end",
      describe: "The first offset to show",
    },
    limit: { type: "number", default: 100, requiresArg: true, describe: "How many offsets to show" },
    ...dirOption,
    ...jsonOption,
  },
} as const satisfies Command;

export type LogsArguments = ArgumentsOf<typeof logs>;

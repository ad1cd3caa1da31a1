import type { ArgumentsOf, Command } from "../../arguments/command.ts";
import { clusterOptions, jsonOption, setOption } from "../../arguments/options.ts";

export const produce = {
  usage: "produce",
  describe: "Write one record for each line of standard input",
  options: {
    topic: { type: "string", demandOption: true, requiresArg: true, describe: "The topic to write to" },
    acks: { type: "string", requiresArg: true, defaultDescription: "all", describe: "0, 1 or all" },
    partition: { type: "number", requiresArg: true, describe: "Write to this partition only" },
    "key-separator": {
      type: "string",
      requiresArg: true,
      describe: "The text that separates the key from the value in each line",
    },
    ...setOption,
    ...clusterOptions,
    ...jsonOption,
  },
  examples: [["produce --topic orders --acks 1 < orders.txt", "Wait for the leader only"]],
} as const satisfies Command;

export type ProduceArguments = ArgumentsOf<typeof produce>;

import type { ArgumentsOf, Command } from "../../arguments/command.ts";
import { clusterOptions, jsonOption, setOption } from "../../arguments/options.ts";

export const consume = {
  usage: "consume",
  describe: "Print a topic's records, one on each line",
  options: {
    topic: { type: "string", demandOption: true, requiresArg: true, describe: "The topic to read" },
    "from-beginning": { type: "boolean", describe: "Start at the oldest record, unless the group has an offset" },
    "exit-at-end": { type: "boolean", describe: "Stop after the records that are there now" },
    "max-messages": { type: "number", requiresArg: true, describe: "Stop after this many records" },
    group: { type: "string", requiresArg: true, describe: "Join this consumer group, and commit to it" },
    partition: { type: "number", requiresArg: true, describe: "Read this partition only" },
    ...setOption,
    ...clusterOptions,
    ...jsonOption,
  },
  examples: [["consume --topic orders --from-beginning --exit-at-end", "Print what survived"]],
} as const satisfies Command;

export type ConsumeArguments = ArgumentsOf<typeof consume>;

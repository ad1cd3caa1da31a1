import type { ArgumentsOf, Command } from "../../arguments/command.ts";
import { clusterOptions, jsonOption } from "../../arguments/options.ts";

export const elect = {
  usage: "elect",
  describe: "Hand leadership back to each partition's first replica, or force an unclean election",
  options: {
    topic: { type: "string", requiresArg: true, defaultDescription: "all", describe: "Only in this topic" },
    partition: { type: "number", requiresArg: true, defaultDescription: "all", describe: "Only in this partition" },
    unclean: {
      type: "boolean",
      default: false,
      describe: "Give offline partitions a leader from outside the ISR, which can lose acknowledged records",
    },
    ...clusterOptions,
    ...jsonOption,
  },
  examples: [["elect --topic orders --unclean", "Stop waiting for a dead ISR, and elect any live replica"]],
} as const satisfies Command;

export type ElectArguments = ArgumentsOf<typeof elect>;

import type { ArgumentsOf, Command } from "../../arguments/command.ts";
import { clusterOptions, jsonOption } from "../../arguments/options.ts";

export const reassign = {
  usage: "reassign",
  describe: "Move a partition to other brokers while it serves",
  options: {
    topic: { type: "string", demandOption: true, requiresArg: true, describe: "The topic" },
    partition: { type: "number", default: 0, requiresArg: true, describe: "The partition" },
    replicas: { type: "string", requiresArg: true, describe: "The new replicas, preferred leader first, as in 2,3,4" },
    cancel: { type: "boolean", default: false, describe: "Undo a move that has not finished" },
    wait: { type: "boolean", default: false, describe: "Return only once the new replicas have caught up" },
    ...clusterOptions,
    ...jsonOption,
  },
  examples: [["reassign --topic orders --replicas 2,3,4 --wait", "Replace broker 1 with broker 4"]],
} as const satisfies Command;

export type ReassignArguments = ArgumentsOf<typeof reassign>;

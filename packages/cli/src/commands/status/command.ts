import type { ArgumentsOf, Command } from "../../arguments/command.ts";
import { dirOption, jsonOption } from "../../arguments/options.ts";

export const status = {
  usage: "status",
  describe: "Show the nodes, each partition's leader, ISR and offsets, and each group's lag",
  options: {
    topic: { type: "string", requiresArg: true, describe: "Show only this topic" },
    ...dirOption,
    ...jsonOption,
  },
} as const satisfies Command;

export type StatusArguments = ArgumentsOf<typeof status>;

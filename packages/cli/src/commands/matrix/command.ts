import type { ArgumentsOf, Command } from "../../arguments/command.ts";
import { jsonOption, reportOption, settingOptions, simulateOptions } from "../../arguments/options.ts";

export const matrix = {
  usage: "matrix",
  describe: "Measure what each mix of acks, min ISR and unclean election loses, under five failures",
  options: {
    ...settingOptions,
    ...simulateOptions,
    ...reportOption,
    markdown: { type: "boolean", describe: "Print a Markdown table" },
    ...jsonOption,
  },
} as const satisfies Command;

export type MatrixArguments = ArgumentsOf<typeof matrix>;

import { defineCommand, jsonOption, settingOptions } from "../../arguments/options.ts";
import { reportOption, simulateOptions } from "../drill/command.ts";

export const matrixCommand = defineCommand({
  command: "matrix",
  describe: "Measure what each mix of acks, min ISR and unclean election loses, under five failures",
  options: {
    ...settingOptions,
    ...simulateOptions,
    ...reportOption,
    markdown: { type: "boolean", describe: "Print a Markdown table" },
    ...jsonOption,
  },
  handler: async (argv) => (await import("./run.ts")).runMatrixCommand(argv),
});

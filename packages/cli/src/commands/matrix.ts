import { defineCommand, jsonOption, settingOptions } from "../options.ts";
import { reportOption, simulateOptions } from "./drill.ts";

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
  handler: async (argv) => (await import("../drill/run-matrix-command.ts")).runMatrixCommand(argv),
});

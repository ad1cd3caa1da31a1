import { defineCommand } from "../../arguments/options.ts";

export const learnCommand = defineCommand({
  command: "learn",
  describe: "Take a short course on replication, in the browser",
  options: {
    lang: { choices: ["en", "zh"], default: "en", requiresArg: true, describe: "English, or Simplified Chinese" },
    out: { type: "string", requiresArg: true, describe: "Write the course as one HTML file, which needs no server" },
    port: {
      type: "number",
      requiresArg: true,
      conflicts: "out",
      defaultDescription: "9080",
      describe: "0 picks a free port",
    },
  },
  handler: async (argv) => (await import("./run.ts")).runLearn(argv),
});

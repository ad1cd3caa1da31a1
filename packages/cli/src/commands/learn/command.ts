import type { ArgumentsOf, Command } from "../../arguments/command.ts";

export const learn = {
  usage: "learn",
  describe: "Take a short course on replication, in the browser",
  options: {
    lang: { choices: ["en", "zh"], default: "en", requiresArg: true, describe: "English, or Simplified Chinese" },
    out: { type: "string", requiresArg: true, describe: "Write the course as one HTML file, which needs no server" },
    port: {
      type: "number",
      requiresArg: true,
      conflicts: "out",
      defaultDescription: "9080",
      describe: "The port to serve the course on; 0 picks a free port",
    },
  },
  examples: [["learn --lang zh --out course.html", "The course in Chinese, as one file to hand out"]],
} as const satisfies Command;

export type LearnArguments = ArgumentsOf<typeof learn>;

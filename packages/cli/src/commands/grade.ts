import type { InferredOptionTypes } from "yargs";
import { defineCommand, jsonOption, settingOptions } from "../options.ts";
import { junitOption, reportOption } from "./drill.ts";

const text = { type: "string", requiresArg: true } as const;

const options = {
  exec: { ...text, demandOption: true, describe: "The shell command that runs your service" },
  reads: { ...text, demandOption: true, describe: "The topic that it reads" },
  writes: { ...text, describe: "The topic that it writes; without it, each line that it prints is an output" },
  value: { ...text, defaultDescription: "{id}", describe: "Each input's value; {id} becomes a unique token" },
  key: { ...text, describe: "Each input's key, with {id} in it" },
  expect: {
    ...text,
    default: "at-least-once",
    describe: "Fail below this: exactly-once, at-least-once, at-most-once or none",
  },
  jobs: { type: "number", requiresArg: true, default: 5, describe: "How many drills run at once" },
  ...settingOptions,
  ...junitOption,
  ...reportOption,
  print: { type: "boolean", default: false, describe: "Print the drills, and run nothing" },
  out: { ...text, describe: "Write the drills into this folder, to change and run with drill; run nothing" },
  ...jsonOption,
} as const;

export type GradeArguments = InferredOptionTypes<typeof options>;

export const gradeCommand = defineCommand({
  command: "grade",
  describe: "Crash your own service at the worst moments, and tell which delivery guarantee it kept",
  options,
  handler: async (argv) => (await import("../grade/run-grade-command.ts")).runGradeCommand(argv),
});

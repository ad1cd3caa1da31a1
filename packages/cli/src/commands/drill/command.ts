import type { CommandModule, InferredOptionTypes } from "yargs";
import { jsonOption, settingOptions } from "../../arguments/options.ts";

export const simulateOptions = {
  simulate: { type: "boolean", default: false, describe: "Run in the simulator, in virtual time" },
  seed: { type: "number", requiresArg: true, defaultDescription: "1", describe: "The simulator's seed" },
} as const;

export const remediesOption = {
  remedies: { type: "boolean", default: true, describe: "After harm, try other settings; --no-remedies skips that" },
} as const;

export const reportOption = {
  report: { type: "string", requiresArg: true, describe: "Also write the run as one self-contained HTML file" },
} as const;

export const junitOption = {
  junit: { type: "string", requiresArg: true, describe: "Also write the results as JUnit XML, for CI" },
} as const;

const options = {
  ...settingOptions,
  exec: { type: "string", requiresArg: true, describe: "A shell command: your producer, in place of the drill's" },
  expect: {
    type: "string",
    array: true,
    requiresArg: true,
    describe: "A count that must hold, in place of the file's: lost=0, duplicated=1.., unavailableMs=..5000",
  },
  ...remediesOption,
  ...simulateOptions,
  ...reportOption,
  ...junitOption,
  print: { type: "boolean", default: false, describe: "Print the drill's file, to copy and change; run nothing" },
  schema: { type: "boolean", default: false, describe: "Print the JSON Schema of drill files" },
  ...jsonOption,
} as const;

export type DrillArguments = InferredOptionTypes<typeof options> & { drill: string[] };

export const drillCommand: CommandModule<object, DrillArguments> = {
  command: "drill [drill..]",
  describe: "Break a throw-away cluster by a script, and count what was lost; alone, list the drills",
  builder: (yargs) =>
    yargs
      .positional("drill", {
        type: "string",
        array: true,
        default: [],
        defaultDescription: "none, to list them",
        describe: "Built-in drills, or YAML files",
      })
      .options(options),
  handler: async (argv) => (await import("./run.ts")).runDrillCommand(argv),
};

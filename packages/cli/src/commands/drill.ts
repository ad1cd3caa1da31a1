import type { CommandModule, InferredOptionTypes } from "yargs";
import { jsonOption, setOption } from "../options.ts";

export const simulateOptions = {
  simulate: { type: "boolean", default: false, describe: "Run in the simulator, in virtual time" },
  seed: { type: "number", requiresArg: true, defaultDescription: "1", describe: "The simulator's seed" },
} as const;

export const reportOption = {
  report: { type: "string", requiresArg: true, describe: "Also write the run as one self-contained HTML file" },
} as const;

const options = {
  ...setOption,
  exec: { type: "string", requiresArg: true, describe: "A shell command: your producer, in place of the drill's" },
  ...simulateOptions,
  ...reportOption,
  print: { type: "boolean", default: false, describe: "Print the drill's file, to copy and change; run nothing" },
  schema: { type: "boolean", default: false, describe: "Print the JSON Schema of drill files" },
  ...jsonOption,
} as const;

export type DrillArguments = InferredOptionTypes<typeof options> & { drill: string | undefined };

export const drillCommand: CommandModule<object, DrillArguments> = {
  command: "drill [drill]",
  describe: "Break a throw-away cluster by a script, and count what was lost; alone, list the drills",
  builder: (yargs) =>
    yargs.positional("drill", { type: "string", describe: "A built-in drill, or a YAML file" }).options(options),
  handler: async (argv) => (await import("../drill/run-drill-command.ts")).runDrillCommand(argv),
};

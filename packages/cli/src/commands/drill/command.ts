import type { ArgumentsOf, Command } from "../../arguments/command.ts";
import {
  jsonOption,
  junitOption,
  remediesOption,
  reportOption,
  settingOptions,
  simulateOptions,
} from "../../arguments/options.ts";

export const drill = {
  usage: "drill [drill..]",
  describe: "Break a temporary cluster by a script, and count what was lost. With no drill named, list the drills",
  positionals: {
    drill: {
      type: "string",
      array: true,
      default: [] as string[],
      defaultDescription: "none, to list them",
      describe: "Built-in drills, or YAML files",
    },
  },
  options: {
    ...settingOptions,
    exec: {
      type: "string",
      requiresArg: true,
      describe: "A shell command that runs your producer in place of the drill's",
    },
    expect: {
      type: "string",
      array: true,
      requiresArg: true,
      describe:
        "A count to expect, which replaces the file's value for it: lost=0, duplicated=1.., unavailableMs=..5000",
    },
    ...remediesOption,
    ...simulateOptions,
    ...reportOption,
    ...junitOption,
    print: { type: "boolean", default: false, describe: "Print the drill's file, to copy and change; run nothing" },
    schema: { type: "boolean", default: false, describe: "Print the JSON Schema of drill files" },
    ...jsonOption,
  },
  examples: [
    ["drill unclean-election", "Lose three acknowledged records, and see why"],
    ["drill unclean-election --simulate --set acks=1", "Run it in the simulator, with another setting"],
    ["drill drills/*.yaml --junit drills.xml", "Run several files, and write the results for CI"],
  ],
} as const satisfies Command;

export type DrillArguments = ArgumentsOf<typeof drill>;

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
  describe: "Break a throw-away cluster by a script, and count what was lost; alone, list the drills",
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
  },
  examples: [
    ["drill unclean-election", "Lose three acknowledged records, and see why"],
    ["drill unclean-election --simulate --set acks=1", "In virtual time, with another setting"],
    ["drill drills/*.yaml --junit drills.xml", "Several files, for CI"],
  ],
} as const satisfies Command;

export type DrillArguments = ArgumentsOf<typeof drill>;

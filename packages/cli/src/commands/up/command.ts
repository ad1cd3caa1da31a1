import type { ArgumentsOf, Command } from "../../arguments/command.ts";
import { dirOption, jsonOption, settingOptions } from "../../arguments/options.ts";

export const up = {
  usage: "up",
  describe: "Run a cluster in the foreground, and print what happens to it",
  options: {
    brokers: { type: "number", requiresArg: true, defaultDescription: "3", describe: "How many brokers" },
    racks: {
      type: "string",
      requiresArg: true,
      describe: "Racks that the brokers take in turn, such as east,west,north",
    },
    ...dirOption,
    port: {
      type: "number",
      requiresArg: true,
      defaultDescription: "9092",
      describe: "The first broker's port; 0 picks free ports",
    },
    ...settingOptions,
    demo: { type: "boolean", default: false, describe: "Create a topic, and keep light traffic on it" },
    ...jsonOption,
  },
  examples: [
    ["up --demo", "Three brokers and a busy topic to break"],
    ["up --port 0 --set min.insync.replicas=2", "On free ports, with a stricter default for topics"],
    ["up --racks east,west,north", "One broker in each of three racks"],
  ],
} as const satisfies Command;

export type UpArguments = ArgumentsOf<typeof up>;

import type { ArgumentsOf, Command } from "../../arguments/command.ts";
import { forceOption, jsonOption, remediesOption, settingOptions } from "../../arguments/options.ts";

export const explore = {
  usage: "explore",
  describe: "Search the simulator for a short story in which your settings lose or double a record, or stop writes",
  options: {
    ...settingOptions,
    goal: { choices: ["loss", "outage"], default: "loss", requiresArg: true, describe: "What to look for" },
    racks: { type: "string", requiresArg: true, describe: "Each broker's rack, as east,east,west" },
    "max-down": {
      type: "number",
      requiresArg: true,
      defaultDescription: "any",
      describe: "How many brokers, or with --racks racks, may be down at once",
    },
    faults: {
      type: "string",
      default: "process,link",
      requiresArg: true,
      describe: "Any of process, link, disk, power and wipe, or single actions such as kill",
    },
    seed: { type: "number", default: 1, requiresArg: true, describe: "Another seed tries other schedules" },
    seconds: { type: "number", default: 28, requiresArg: true, describe: "How long to search at most" },
    jobs: {
      type: "number",
      requiresArg: true,
      defaultDescription: "one for each core",
      describe: "How many threads search. A seed finds the same story with any number",
    },
    out: { type: "string", requiresArg: true, describe: "Write what is found to this drill file" },
    ...forceOption,
    ...remediesOption,
    ...jsonOption,
  },
  examples: [
    ["explore --set acks=1 --out found.yaml", "Find a story of loss, and keep it as a drill"],
    ["explore --racks a,a,b --max-down 1 --goal outage --set min.insync.replicas=2", "Can one zone stop writes?"],
  ],
} as const satisfies Command;

export type ExploreArguments = ArgumentsOf<typeof explore>;

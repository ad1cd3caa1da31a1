import type { ArgumentsOf, Command } from "../../arguments/command.ts";
import { forceOption, jsonOption, remediesOption, settingOptions } from "../../arguments/options.ts";

export const explore = {
  usage: "explore",
  describe: "Search the simulator for a few faults that, under your settings, lose or double a record or stop writes",
  options: {
    ...settingOptions,
    goal: { choices: ["loss", "outage"], default: "loss", requiresArg: true, describe: "What to look for" },
    racks: { type: "string", requiresArg: true, describe: "Each broker's rack, as east,east,west" },
    "max-down": {
      type: "number",
      requiresArg: true,
      defaultDescription: "any",
      describe: "How many brokers may be down at once; with --racks, how many racks",
    },
    faults: {
      type: "string",
      default: "process,link",
      requiresArg: true,
      describe: "The faults to try: any of process, link, disk, power and wipe, or single actions such as kill",
    },
    seed: {
      type: "number",
      default: 1,
      requiresArg: true,
      describe: "Chooses the random schedules of faults; another seed tries others",
    },
    seconds: { type: "number", default: 28, requiresArg: true, describe: "How long to search at most" },
    jobs: {
      type: "number",
      requiresArg: true,
      defaultDescription: "one for each core",
      describe: "How many threads search. The number does not change what a seed finds",
    },
    out: { type: "string", requiresArg: true, describe: "Write what is found to this drill file" },
    ...forceOption,
    ...remediesOption,
    ...jsonOption,
  },
  examples: [
    ["explore --set acks=1 --out found.yaml", "Find faults that lose a record, and keep them as a drill"],
    ["explore --racks a,a,b --max-down 1 --goal outage --set min.insync.replicas=2", "Can one zone stop writes?"],
  ],
} as const satisfies Command;

export type ExploreArguments = ArgumentsOf<typeof explore>;

import { defineCommand, jsonOption, setOption } from "../options.ts";

export const exploreCommand = defineCommand({
  command: "explore",
  describe: "Search the simulator for a short story in which your settings lose or double a record",
  options: {
    ...setOption,
    faults: {
      type: "string",
      default: "process,link",
      requiresArg: true,
      describe: "Any of process, link, disk, power and wipe, or single actions such as kill",
    },
    seed: { type: "number", default: 1, requiresArg: true, describe: "Another seed tries other schedules" },
    seconds: { type: "number", default: 28, requiresArg: true, describe: "How long to search at most" },
    out: { type: "string", requiresArg: true, describe: "Write what is found to this drill file" },
    ...jsonOption,
  },
  handler: async (argv) => (await import("../drill/run-explore-command.ts")).runExploreCommand(argv),
});

import { defineCommand, dirOption, jsonOption, settingOptions } from "../../arguments/options.ts";

export const upCommand = defineCommand({
  command: "up",
  describe: "Run a cluster in the foreground, and tell what happens to it",
  options: {
    brokers: { type: "number", requiresArg: true, defaultDescription: "3", describe: "How many brokers" },
    racks: { type: "string", requiresArg: true, describe: "Racks to deal to the brokers in turn, as east,west,north" },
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
  handler: async (argv) => (await import("./run.ts")).runUp(argv),
});

import { defineCommand, dirOption, jsonOption, setOption } from "../options.ts";

export const upCommand = defineCommand({
  command: "up",
  describe: "Run a cluster in the foreground, and tell what happens to it",
  options: {
    brokers: { type: "number", requiresArg: true, defaultDescription: "3", describe: "How many brokers" },
    ...dirOption,
    port: {
      type: "number",
      requiresArg: true,
      defaultDescription: "9092",
      describe: "The first broker's port; 0 picks free ports",
    },
    ...setOption,
    demo: { type: "boolean", default: false, describe: "Create a topic, and keep light traffic on it" },
    ...jsonOption,
  },
  handler: async (argv) => (await import("../up/run-up.ts")).runUp(argv),
});

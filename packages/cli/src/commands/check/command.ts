import { clusterOptions, defineCommand, forceOption, jsonOption } from "../../arguments/options.ts";

export const checkCommand = defineCommand({
  command: "check",
  describe: "Audit topics, here or on any Kafka cluster, for settings that lose data or stop writes",
  options: {
    topic: { type: "string", requiresArg: true, describe: "Check only this topic" },
    out: { type: "string", requiresArg: true, describe: "Write a drill with the failure that hurts --topic most" },
    ...forceOption,
    ...clusterOptions,
    ...jsonOption,
  },
  handler: async (argv) => (await import("./run.ts")).runCheck(argv),
});

import { clusterOptions, defineCommand, findBootstrapServers, jsonOption } from "../options.ts";

export const checkCommand = defineCommand({
  command: "check",
  describe: "Audit topics, here or on any Kafka cluster, for settings that lose data or stop writes",
  options: {
    topic: { type: "string", requiresArg: true, describe: "Check only this topic" },
    ...clusterOptions,
    ...jsonOption,
  },
  handler: async (argv) => (await import("../clients/check.ts")).runCheck(await findBootstrapServers(argv), argv),
});

import type { ArgumentsOf, Command } from "../../arguments/command.ts";
import { clusterOptions, forceOption, jsonOption } from "../../arguments/options.ts";

export const check = {
  usage: "check",
  describe: "Audit topics, here or on any Kafka cluster, for settings that lose data or stop writes",
  options: {
    topic: { type: "string", requiresArg: true, describe: "Check only this topic" },
    out: { type: "string", requiresArg: true, describe: "Write a drill of the failure that would hurt --topic most" },
    ...forceOption,
    ...clusterOptions,
    ...jsonOption,
  },
  examples: [
    [
      "check --bootstrap-server kafka:9093 --command-config client.properties",
      "Log in to a real cluster, and only read",
    ],
    ["check --topic orders --out orders.yaml", "Write a drill that shows the topic's risk"],
  ],
} as const satisfies Command;

export type CheckArguments = ArgumentsOf<typeof check>;

import type { ArgumentsCamelCase, InferredOptionTypes } from "yargs";
import { clusterOptions, defineCommand, jsonOption } from "../../arguments/options.ts";

const options = {
  create: { type: "boolean", describe: "Create --topic" },
  list: { type: "boolean", describe: "List the topics" },
  describe: { type: "boolean", describe: "Show the partitions and configs of --topic, or of all" },
  alter: { type: "boolean", describe: "Change the configs of --topic, or add partitions" },
  delete: { type: "boolean", describe: "Delete --topic and its records" },
  topic: { type: "string", requiresArg: true, describe: "The topic's name" },
  partitions: { type: "number", requiresArg: true, describe: "How many partitions it is to have" },
  "replication-factor": { type: "number", requiresArg: true, describe: "Replicas of each partition" },
  "replica-assignment": { type: "string", requiresArg: true, describe: "Each partition's brokers, as 1:2:3,2:3:1" },
  config: { type: "string", array: true, requiresArg: true, describe: "A topic config as key=value; may be repeated" },
  "delete-config": { type: "string", array: true, requiresArg: true, describe: "A config to put back to its default" },
  ...clusterOptions,
  ...jsonOption,
} as const;

export type TopicsArguments = ArgumentsCamelCase<InferredOptionTypes<typeof options>>;

export const topicsCommand = defineCommand({
  command: "topics",
  describe: "Create, list, describe, alter or delete topics",
  options,
  handler: async (argv) => (await import("./run.ts")).runTopics(argv),
});

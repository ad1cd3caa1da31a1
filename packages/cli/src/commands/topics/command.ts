import type { ArgumentsOf, Command } from "../../arguments/command.ts";
import { clusterOptions, jsonOption } from "../../arguments/options.ts";

export const topics = {
  usage: "topics",
  describe: "Create, list, describe, alter or delete topics",
  options: {
    create: { type: "boolean", describe: "Create --topic" },
    list: { type: "boolean", describe: "List the topics" },
    describe: { type: "boolean", describe: "Show the partitions and configs of --topic, or of all" },
    alter: { type: "boolean", describe: "Change the configs of --topic, or add partitions" },
    delete: { type: "boolean", describe: "Delete --topic and its records" },
    topic: { type: "string", requiresArg: true, describe: "The topic's name" },
    partitions: { type: "number", requiresArg: true, describe: "How many partitions the topic is to have" },
    "replication-factor": { type: "number", requiresArg: true, describe: "How many replicas each partition has" },
    "replica-assignment": { type: "string", requiresArg: true, describe: "Each partition's brokers, as 1:2:3,2:3:1" },
    config: {
      type: "string",
      array: true,
      requiresArg: true,
      describe: "A topic config as key=value; may be repeated",
    },
    "delete-config": {
      type: "string",
      array: true,
      requiresArg: true,
      describe: "A config to put back to its default",
    },
    ...clusterOptions,
    ...jsonOption,
  },
  examples: [
    ["topics --create --topic orders --replication-factor 3", "One partition on three brokers"],
    ["topics --alter --topic orders --config min.insync.replicas=2", "Change a config, which takes effect at once"],
  ],
} as const satisfies Command;

export type TopicsArguments = ArgumentsOf<typeof topics>;

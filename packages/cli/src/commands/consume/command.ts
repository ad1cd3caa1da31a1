import type { ArgumentsCamelCase, InferredOptionTypes } from "yargs";
import { clusterOptions, defineCommand, jsonOption, setOption } from "../../arguments/options.ts";

const options = {
  topic: { type: "string", demandOption: true, requiresArg: true, describe: "The topic to read" },
  "from-beginning": { type: "boolean", describe: "Start at the oldest record, unless the group has an offset" },
  "exit-at-end": { type: "boolean", describe: "Stop after the records that are there now" },
  "max-messages": { type: "number", requiresArg: true, describe: "Stop after this many records" },
  group: { type: "string", requiresArg: true, describe: "Join this consumer group, and commit to it" },
  partition: { type: "number", requiresArg: true, describe: "Read this partition only" },
  ...setOption,
  ...clusterOptions,
  ...jsonOption,
} as const;

export type ConsumeArguments = ArgumentsCamelCase<InferredOptionTypes<typeof options>>;

export const consumeCommand = defineCommand({
  command: "consume",
  describe: "Print a topic's records, one on each line",
  options,
  handler: async (argv) => (await import("./run.ts")).runConsume(argv),
});

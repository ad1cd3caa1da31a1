import type { ArgumentsCamelCase, InferredOptionTypes } from "yargs";
import { clusterOptions, defineCommand, jsonOption, setOption } from "../../arguments/options.ts";

const options = {
  topic: { type: "string", demandOption: true, requiresArg: true, describe: "The topic to write to" },
  acks: { type: "string", requiresArg: true, defaultDescription: "all", describe: "0, 1 or all" },
  partition: { type: "number", requiresArg: true, describe: "Write to this partition only" },
  "key-separator": { type: "string", requiresArg: true, describe: "What comes before this in a line is the key" },
  ...setOption,
  ...clusterOptions,
  ...jsonOption,
} as const;

export type ProduceArguments = ArgumentsCamelCase<InferredOptionTypes<typeof options>>;

export const produceCommand = defineCommand({
  command: "produce",
  describe: "Write one record for each line of standard input",
  options,
  handler: async (argv) => (await import("./run.ts")).runProduce(argv),
});

import type { ArgumentsOf, Command } from "../../arguments/command.ts";
import { serverOptions } from "../../arguments/options.ts";

export const broker = {
  usage: "broker",
  describe: "Run one broker by itself, with Kafka's defaults",
  options: {
    id: { type: "number", demandOption: true, requiresArg: true, describe: "This broker's id" },
    ...serverOptions,
    controller: {
      type: "string",
      demandOption: true,
      requiresArg: true,
      describe: "URL,... of the controller and its standbys",
    },
    advertise: {
      type: "string",
      requiresArg: true,
      describe: "The HOST:PORT that clients and other brokers connect to, if it is not --listen",
    },
    "http-listen": {
      type: "string",
      default: "127.0.0.1:0",
      requiresArg: true,
      describe: "HOST:PORT for metrics and health",
    },
  },
  examples: [
    [
      "broker --id 1 --dir data/1 --listen 127.0.0.1:9092 --controller http://127.0.0.1:9091",
      "Join the cluster of that controller",
    ],
  ],
} as const satisfies Command;

export type BrokerArguments = ArgumentsOf<typeof broker>;

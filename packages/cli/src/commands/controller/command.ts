import type { ArgumentsOf, Command } from "../../arguments/command.ts";
import { serverOptions } from "../../arguments/options.ts";

export const DEFAULT_PREFIX = "tidemark";
export const DEFAULT_LEASE_SECONDS = 3;

export const controller = {
  usage: "controller",
  describe: "Run a controller by itself, with Kafka's defaults",
  options: {
    ...serverOptions,
    etcd: {
      type: "string",
      requiresArg: true,
      describe: "URL,... of etcd, where standby controllers share the metadata",
    },
    "etcd-prefix": {
      type: "string",
      requiresArg: true,
      defaultDescription: DEFAULT_PREFIX,
      describe: "This cluster's name in etcd",
    },
    "etcd-lease": {
      type: "number",
      requiresArg: true,
      defaultDescription: `${DEFAULT_LEASE_SECONDS}`,
      describe: "Seconds of silence before a standby takes over",
    },
    migrate: { type: "boolean", describe: "Move the metadata in --dir to --etcd, then run as usual" },
  },
  examples: [["controller --dir data/controller --listen 127.0.0.1:9091", "Start a cluster, for brokers to join"]],
} as const satisfies Command;

export type ControllerArguments = ArgumentsOf<typeof controller>;

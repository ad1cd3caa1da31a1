import type { ArgumentsCamelCase, CommandModule, InferredOptionTypes, Options } from "yargs";
import type { ClusterStatus } from "@tidemark/cluster";
import { askRunningCluster } from "@tidemark/cluster/node";
import { checkSettings, type ConfigDefinitions, type Settings } from "@tidemark/metadata";
import { BadInputError } from "@tidemark/runtime";
import { examplesOf } from "../examples.ts";

export const dirOption = {
  dir: { type: "string", default: ".tidemark", requiresArg: true, describe: "The cluster's folder" },
} as const;

export const jsonOption = {
  json: { type: "boolean", default: false, describe: "Print JSON, and nothing else, on standard output" },
} as const;

export const forceOption = {
  force: { type: "boolean", default: false, describe: "Let --out replace a file that is not empty" },
} as const;

export const setOption = {
  set: { type: "string", array: true, requiresArg: true, describe: "A Kafka config as key=value; may be repeated" },
} as const;

/** For commands that run a cluster or a node. `readSettings` reads them. */
export const settingOptions = {
  config: {
    type: "string",
    requiresArg: true,
    describe: "A broker's properties file, or a Compose or Strimzi file; --set wins over it",
  },
  ...setOption,
} as const;

/** For commands that work over the wire. `findTarget` reads them. */
export const clusterOptions = {
  ...dirOption,
  "bootstrap-server": {
    type: "string",
    requiresArg: true,
    describe: "HOST:PORT,... of any Kafka cluster, in place of --dir",
  },
  "command-config": { type: "string", requiresArg: true, describe: "A client's properties file, for TLS and SASL" },
} as const;

/** For a controller or a broker that runs by itself. `readServerOptions` reads them. */
export const serverOptions = {
  dir: { type: "string", demandOption: true, requiresArg: true, describe: "This node's data folder" },
  listen: { type: "string", demandOption: true, requiresArg: true, describe: "HOST:PORT to serve on" },
  ...settingOptions,
  "token-file": {
    type: "string",
    requiresArg: true,
    describe: "A file that holds the cluster's token, in place of TIDEMARK_TOKEN",
  },
} as const;

/** A command whose handler's arguments are typed from its options. */
export function defineCommand<const O extends Record<string, Options>>(definition: {
  command: string;
  describe: string;
  options: O;
  handler: (argv: ArgumentsCamelCase<InferredOptionTypes<O>>) => Promise<void>;
}): CommandModule<object, InferredOptionTypes<O>> {
  const { options, ...rest } = definition;
  return { ...rest, builder: (yargs) => yargs.options(options).epilogue(examplesOf(rest.command)) };
}

/** Splits `key=value` arguments, without judging the names. The last value for a key wins. */
export function parsePairs(pairs: readonly string[] = []): Settings {
  return Object.fromEntries(
    pairs.map((pair) => {
      const at = pair.indexOf("=");
      if (at > 0) return [pair.slice(0, at).trim(), pair.slice(at + 1).trim()];
      throw new BadInputError(`${JSON.stringify(pair.slice(0, 100))} is not key=value, as min.insync.replicas=2 is.`);
    }),
  );
}

/** Reads `--set` arguments, and checks them against the configs that the command takes. */
export function parseSettings(definitions: ConfigDefinitions, pairs?: readonly string[]): Settings {
  return checkSettings(definitions, parsePairs(pairs));
}

export function checkWholeNumber(option: string, value: number, [min, max]: readonly [number, number]): number {
  if (Number.isInteger(value) && value >= min && value <= max) return value;
  throw new BadInputError(`--${option} must be a whole number from ${min} to ${max}.`);
}

export const parseRacks = (list: string | undefined): string[] | undefined =>
  list === "" ? [] : list?.split(",").map((name) => name.trim());

/** A list of servers' URLs. `HOST:PORT` alone means HTTP. */
export function parseUrls(option: string, list: string, { https = false } = {}): string[] {
  return list.split(",").map((given) => {
    const text = given.includes("://") ? given.trim() : `http://${given.trim()}`;
    const url = URL.canParse(text) ? new URL(text) : undefined;
    // Not repeated in the message, which may end up in a log.
    if (text.includes("@")) throw new BadInputError(`--${option} takes no user name or password. Leave them out.`);
    if (url?.protocol === "http:" || (https && url?.protocol === "https:")) return url.origin;
    throw new BadInputError(
      `--${option} cannot be ${JSON.stringify(given)}. Write http://HOST:PORT, with commas between several.`,
    );
  });
}

/** The servers that `--bootstrap-server` names, or else those of the cluster that runs in `--dir`. */
export async function findBootstrapServers(argv: { dir: string; bootstrapServer?: string }): Promise<string> {
  return argv.bootstrapServer ?? (await askRunningCluster<ClusterStatus>(argv.dir, "status")).bootstrapServers;
}

// Which cluster a command speaks to, and how it logs in.
import { isLoginConfig, withLogin } from "@tidemark/client/node";
import type { ClusterStatus } from "@tidemark/cluster";
import { askRunningCluster } from "@tidemark/cluster/node";
import { checkSettings, ConfigError, connectionConfigs, filterSettings, findConfig } from "@tidemark/metadata";
import type { ConfigDefinitions, Settings } from "@tidemark/metadata";
import type { Environment } from "@tidemark/runtime";
import { nodeEnvironment } from "@tidemark/runtime/node";
import { counted } from "@tidemark/wording";
import { readProperties, type Properties } from "../config/properties-file.ts";
import { exitWith } from "../exit.ts";

/** The configs that can list the bootstrap servers: Java's name, and the other name that librdkafka has for it. */
const SERVER_LISTS = ["bootstrap.servers", "metadata.broker.list"];
const NO_FILE: Properties = { values: {}, placeOf: () => "", looksLikeName: () => false };

export interface TargetArguments {
  readonly dir: string;
  readonly bootstrapServer?: string | undefined;
  readonly commandConfig?: string | undefined;
}

export interface Target {
  /** The network of this environment logs in on each connection, as `--command-config` says. */
  readonly env: Environment;
  readonly bootstrapServers: string;
  /** The configs in `--command-config` that this command's kind of client takes. */
  readonly settings: Settings;
}

function describeUnused(path: string, names: readonly string[], { looksLikeName }: Properties): string {
  const shown = names.filter(looksLikeName);
  const others =
    names.length > shown.length ? [`${counted(names.length - shown.length, "line")} without a config's name`] : [];
  return `Not used from ${path}: ${[...shown, ...others].join(", ")}.`;
}

/**
 * Takes the servers from `--bootstrap-server`, else from `--command-config`, else from the cluster that runs in
 * `--dir`. One properties file often serves several programs, so a config that this client does not take gets a note
 * and not an error.
 */
export async function findTarget(
  argv: TargetArguments,
  definitions: ConfigDefinitions = connectionConfigs,
): Promise<Target> {
  const file = argv.commandConfig === undefined ? NO_FILE : readProperties(argv.commandConfig);
  const { values, placeOf } = file;
  const only = (test: (name: string) => unknown): Settings => filterSettings(values, test);
  const settings = checkSettings(
    definitions,
    only((name) => findConfig(definitions, name)),
    placeOf,
  );
  const unused = only((name) => !findConfig(definitions, name) && !isLoginConfig(name) && !SERVER_LISTS.includes(name));
  const listed = SERVER_LISTS.map((name) => values[name]?.trim()).find(Boolean);
  const bootstrapServers =
    argv.bootstrapServer ?? listed ?? (await askRunningCluster<ClusterStatus>(argv.dir, "status")).bootstrapServers;
  if (Object.keys(unused).length > 0) console.error(describeUnused(argv.commandConfig!, Object.keys(unused), file));
  try {
    const [env] = withLogin(nodeEnvironment(exitWith), { ...settings, ...only(isLoginConfig), bootstrapServers });
    return { env, bootstrapServers, settings };
  } catch (error) {
    if (!(error instanceof ConfigError) || !Object.hasOwn(values, error.configName)) throw error;
    throw new ConfigError(error.configName, placeOf(error.configName) + error.message);
  }
}

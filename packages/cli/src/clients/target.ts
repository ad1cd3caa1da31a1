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

/** Java's name, then librdkafka's other one. */
const SERVER_LISTS = ["bootstrap.servers", "metadata.broker.list"];
const NO_FILE: Properties = { values: {}, placeOf: () => "", looksLikeName: () => false };

export interface TargetArguments {
  readonly dir: string;
  readonly bootstrapServer?: string | undefined;
  readonly commandConfig?: string | undefined;
}

export interface Target {
  /** Its network logs in. */
  readonly env: Environment;
  readonly bootstrapServers: string;
  /** The file's configs for this command's kind of client. */
  readonly settings: Settings;
}

function describeUnused(path: string, names: readonly string[], { looksLikeName }: Properties): string {
  const shown = names.filter(looksLikeName);
  const others =
    names.length > shown.length ? [`${counted(names.length - shown.length, "line")} without a config's name`] : [];
  return `Not used from ${path}: ${[...shown, ...others].join(", ")}.`;
}

/** One file often serves several programs, so a name that is not for this client is only mentioned. */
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

// Reads the Kafka configs that a command is given by --config and by --set.
import {
  checkConflicts,
  checkSettings,
  describeInert,
  filterSettings,
  findConfig,
  pickSettings,
} from "@tidemark/metadata";
import { serverConfigs, type ConfigDefinitions, type Settings } from "@tidemark/metadata";
import { BadInputError } from "@tidemark/runtime";
import { parsePairs } from "../arguments/values.ts";
import { readProperties } from "./properties-file.ts";
import { NODE_CONFIGS, type ServerFile } from "./server-file.ts";
import { findUnusedNames } from "./unused-names.ts";

export interface SettingArguments {
  readonly config?: string | undefined;
  readonly set?: readonly string[] | undefined;
}

interface ReadSettings {
  /** The configs of `--config` that `--set` has not replaced. It is undefined without `--config`. */
  readonly file?: Settings;
  readonly set: Settings;
  /** Sentences for the user, such as which of the given configs have no effect. */
  readonly notes: string[];
}

async function readServerFile(path: string): Promise<ServerFile> {
  // The YAML parser is loaded only when it is needed, so that most commands start sooner.
  if (/\.ya?ml$/i.test(path)) return (await import("./yaml-file.ts")).readYamlFile(path);
  const properties = readProperties(path);
  return { ...properties, isReadByKafka: NODE_CONFIGS.some((name) => name in properties.values) };
}

const withoutSynonym = (name: string): string => findConfig(serverConfigs, name)?.synonym?.of ?? name;

/**
 * Reads the lines of a file that `--set` does not replace. The others are not checked, so the user can override a line
 * that would be refused without editing the file.
 */
async function readStandingLines(
  path: string,
  pairs: Settings,
): Promise<{ file: Settings; names: string[]; notes: string[] }> {
  const read = await readServerFile(path);
  const { unused, notes } = findUnusedNames(path, read);
  const replaced = new Set(Object.keys(pickSettings(serverConfigs, pairs)).map(withoutSynonym));
  const standing = filterSettings(read.values, (name) => !unused.has(name) && !replaced.has(withoutSynonym(name)));
  const doubts = Object.entries(filterSettings(read.doubts ?? {}, (name) => name in standing));
  if (doubts.length > 0) {
    const lines = doubts.map(
      ([name, doubt]) => `${path}: ${doubt} Correct the file, or choose with --set ${name}=VALUE.`,
    );
    throw new BadInputError(lines.join("\n"));
  }
  if (Object.keys(read.values).length === 0) notes.push(`${path} holds no configs.`);
  const file = checkSettings(serverConfigs, standing, read.placeOf);
  return { file, names: Object.keys(standing), notes: [...(read.notes ?? []), ...notes] };
}

/** Reads `--config`, which holds a server's configs, and `--set`, which may name any of `definitions`. */
export async function readSettings(argv: SettingArguments, definitions: ConfigDefinitions): Promise<ReadSettings> {
  const pairs = parsePairs(argv.set);
  const set = checkSettings(definitions, pairs);
  const { file, names = [], notes = [] } = argv.config === undefined ? {} : await readStandingLines(argv.config, pairs);
  checkConflicts({ ...file, ...set });
  const inertInSet = Object.keys(pairs).filter((name) => findConfig(definitions, name)!.inert);
  return { file, set, notes: [...notes, ...describeInert(serverConfigs, [...names, ...inertInSet])] };
}

/** Reads the settings of a command that runs every broker. A file describes one broker, so its rack is left out. */
export async function readClusterSettings(
  argv: SettingArguments,
  definitions: ConfigDefinitions,
): Promise<ReadSettings> {
  const given = await readSettings(argv, definitions);
  if (!given.file?.["broker.rack"]) return given;
  given.notes.push("Not used, as it would put every broker in one rack: broker.rack.");
  return { ...given, file: filterSettings(given.file, (name) => name !== "broker.rack") };
}

/** Prints each note once. Notes go to standard error, so that they do not get into JSON or a printed drill. */
export function printNotes(notes: readonly string[]): void {
  for (const note of new Set(notes)) console.error(note);
}

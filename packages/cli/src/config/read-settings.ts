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

export interface ReadSettings {
  /** Without what `--set` has replaced. Undefined without `--config`. */
  readonly file?: Settings;
  readonly set: Settings;
  /** Which of them do nothing. */
  readonly notes: string[];
}

async function readServerFile(path: string): Promise<ServerFile> {
  // Most commands start without the YAML parser.
  if (/\.ya?ml$/i.test(path)) return (await import("./yaml-file.ts")).readYamlFile(path);
  const properties = readProperties(path);
  return { ...properties, isKafkas: NODE_CONFIGS.some((name) => name in properties.values) };
}

const withoutSynonym = (name: string): string => findConfig(serverConfigs, name)?.synonym?.of ?? name;

/** A line that `--set` replaces is not judged, so a refused one can be put right without editing the file. */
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
    const lines = doubts.map(([name, doubt]) => `${path}: ${doubt} Mend that, or choose with --set ${name}=VALUE.`);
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

/** For a command that runs every broker. A file is one broker's, and its rack is not that of them all. */
export async function readClusterSettings(
  argv: SettingArguments,
  definitions: ConfigDefinitions,
): Promise<ReadSettings> {
  const given = await readSettings(argv, definitions);
  if (!given.file?.["broker.rack"]) return given;
  given.notes.push("Not used, as it would put every broker in one rack: broker.rack.");
  return { ...given, file: filterSettings(given.file, (name) => name !== "broker.rack") };
}

/** On standard error, so that JSON and a printed drill stay whole. Several drills may have the same note. */
export function printNotes(notes: readonly string[]): void {
  for (const note of new Set(notes)) console.error(note);
}

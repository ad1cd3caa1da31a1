import { checkSettings, describeInert, serverConfigs, type ConfigDefinitions, type Settings } from "@tidemark/metadata";
import { parsePairs } from "../options.ts";
import { readProperties } from "./properties-file.ts";

export interface SettingArguments {
  readonly config?: string | undefined;
  readonly set?: readonly string[] | undefined;
}

export interface GivenSettings {
  /** Without what `--set` has replaced. */
  readonly file: Settings;
  readonly set: Settings;
  /** Which of them do nothing. */
  readonly notes: string[];
}

/** Reads `--config`, which holds a server's configs, and `--set`, which may name any of `definitions`. */
export function readSettings(argv: SettingArguments, definitions: ConfigDefinitions): GivenSettings {
  const pairs = parsePairs(argv.set);
  const set = checkSettings(definitions, pairs);
  const { values = {}, placeOf } = argv.config === undefined ? {} : readProperties(argv.config);
  // A line that --set replaces is not judged, so a refused one can be put right without editing the file.
  const standing = Object.fromEntries(Object.entries(values).filter(([name]) => !Object.hasOwn(pairs, name)));
  const file = Object.entries(checkSettings(serverConfigs, standing, placeOf)).filter(([name]) => !(name in set));
  const inertInSet = Object.keys(pairs).filter((name) => describeInert(definitions, [name]).length > 0);
  const notes = describeInert(serverConfigs, [...Object.keys(standing), ...inertInSet]);
  if (argv.config !== undefined && Object.keys(values).length === 0) notes.push(`${argv.config} holds no configs.`);
  return { file: Object.fromEntries(file), set, notes };
}

/** For a command that runs every broker. A file is one broker's, and its rack is not that of them all. */
export function readClusterSettings(argv: SettingArguments, definitions: ConfigDefinitions): GivenSettings {
  const given = readSettings(argv, definitions);
  const { "broker.rack": rack, ...file } = given.file;
  if (rack) given.notes.push("Not used, as it would put every broker in one rack: broker.rack.");
  return { ...given, file };
}

/** On standard error, so that JSON and a printed drill stay whole. */
export function printNotes(notes: readonly string[]): void {
  for (const note of notes) console.error(note);
}

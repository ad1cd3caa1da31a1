import { serverConfigs, type Settings } from "@tidemark/metadata";
import { BadInputError } from "@tidemark/runtime";
import { readSmallFile } from "./properties-file.ts";
import { printNotes, readSettings, type SettingArguments } from "./read-settings.ts";

/** Reads the settings and the token of a controller or a broker that runs by itself. */
export async function readServerOptions(
  argv: SettingArguments & { tokenFile?: string },
): Promise<{ settings: Settings; token: string | undefined }> {
  const { file, set, notes } = await readSettings(argv, serverConfigs);
  const token = argv.tokenFile === undefined ? process.env["TIDEMARK_TOKEN"] : readSmallFile(argv.tokenFile);
  if (argv.tokenFile !== undefined && !token?.trim()) throw new BadInputError(`${argv.tokenFile} holds no token.`);
  if (/[^ -~]/.test(token?.trim() ?? "")) throw new BadInputError("The token must be one line of printable ASCII.");
  printNotes(notes);
  return { settings: { ...file, ...set }, token: token?.trim() || undefined };
}

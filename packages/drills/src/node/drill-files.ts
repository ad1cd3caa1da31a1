import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { nearest } from "@tidemark/metadata";
import { BadInputError } from "@tidemark/runtime";
import { parseDrill } from "../language/drill-file.ts";
import type { Drill } from "../language/schema.ts";

const MAX_FILE_BYTES = 256 << 10;

export const BUILT_IN_FOLDER = fileURLToPath(
  new URL(import.meta.url.endsWith(".ts") ? "../../../../drills" : "../drills", import.meta.url),
);

export function builtInDrillNames(): string[] {
  return readdirSync(BUILT_IN_FOLDER)
    .filter((file) => file.endsWith(".yaml"))
    .map((file) => basename(file, ".yaml"))
    .sort();
}

export const builtInDrills = (): Drill[] => builtInDrillNames().map((name) => loadDrill(name));

/** Loads the built-in drill of this name, or else the file at this path. */
export const loadDrill = (nameOrFile: string): Drill => openDrill(nameOrFile).drill;

export interface OpenedDrill {
  readonly drill: Drill;
  /** A drill counts as built in only when it is given by its name. */
  readonly origin: "built-in" | "file";
  readonly text: string;
  readonly file: string;
  /** The folder in which the drill's apps run. */
  readonly folder: string;
}

export function openDrill(source: string | URL): OpenedDrill {
  const { text, file } = readDrillFile(source instanceof URL ? fileURLToPath(source) : source);
  const folder = statSync(file).isFile() ? dirname(resolve(file)) : ".";
  const origin = typeof source === "string" && source !== file ? "built-in" : "file";
  return { drill: parseDrill(text, file), origin, text, file, folder };
}

function readDrillFile(nameOrFile: string): { text: string; file: string } {
  const names = builtInDrillNames();
  const file = names.includes(nameOrFile) ? join(BUILT_IN_FOLDER, `${nameOrFile}.yaml`) : nameOrFile;
  if (!existsSync(file)) {
    const shown = JSON.stringify(file.slice(0, 200));
    if (/[./]/.test(file)) throw new BadInputError(`There is no file ${shown}. Check the path.`);
    throw new BadInputError(
      `Unknown drill ${shown}. Did you mean "${nearest(file, names)}"? "tidemark drill" lists them.`,
    );
  }
  const stats = statSync(file);
  if (!stats.isFile() && !stats.isFIFO()) throw new BadInputError(`${file} is not a file. Name a YAML file.`);
  if (stats.size > MAX_FILE_BYTES) {
    throw new BadInputError(`${file} is larger than ${MAX_FILE_BYTES >> 10} KiB, the limit for a drill file.`);
  }
  return { text: readText(file), file };
}

function readText(file: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (error instanceof TypeError) throw new BadInputError(`${file} is not UTF-8 text. Save it as UTF-8.`);
    throw new BadInputError(`Cannot read ${file} (${code}). Name a YAML file that you may read.`);
  }
}

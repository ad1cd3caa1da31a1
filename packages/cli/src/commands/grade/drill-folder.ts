// The drill files that `grade` writes.
import { accessSync, constants, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { formatDrill, mapCommands, withoutPasswords, type Drill } from "@tidemark/drills";
import { BadInputError } from "@tidemark/runtime";
import { wordList } from "@tidemark/wording";

function orExplain(folder: string, attempt: () => void): void {
  try {
    attempt();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new BadInputError(`Cannot write to ${folder} (${code}). Give --out a folder that you may write to.`);
  }
}

/** Makes the folder, and checks that files can be written to it. */
export function openFolder(folder: string): void {
  orExplain(folder, () => (mkdirSync(folder, { recursive: true }), accessSync(folder, constants.W_OK)));
}

/** Replaces each password in the drills with an environment variable, and names those variables on standard error. */
export function shareable(given: readonly Drill[]): Drill[] {
  const { drills, variables } = withoutPasswords(given);
  if (variables.length > 0) console.error(`No password is written. To run a drill, set ${wordList(variables)}.`);
  return drills;
}

/**
 * A drill's commands run in the folder of its file, but the user wrote them for the current folder. So each command
 * gets a `cd` in front of it.
 */
function write(folder: string, file: string, drill: Drill): void {
  const back = relative(folder, ".");
  const cd = back === "" ? "" : `cd '${back.replaceAll("'", "'\\''")}' && `;
  orExplain(folder, () => writeFileSync(file, formatDrill(mapCommands(drill, (command) => cd + command))));
}

/** Writes no drill if the name of any of them is taken. */
export function writeDrills(folder: string, drills: readonly Drill[]): void {
  const files = drills.map((drill) => ({ drill, file: join(folder, `${drill.name}.yaml`) }));
  const taken = files.find(({ file }) => existsSync(file));
  if (taken) throw new BadInputError(`${taken.file} exists already. Name another folder for --out.`);
  openFolder(folder);
  for (const { drill, file } of files) write(folder, file, drill);
}

/** Writes a drill under a name that no file has, and returns its path. */
export function writeNewDrill(folder: string, drill: Drill): string {
  let file = join(folder, `${drill.name}.yaml`);
  for (let number = 2; existsSync(file); number++) file = join(folder, `${drill.name}-${number}.yaml`);
  write(folder, file, drill);
  return file;
}

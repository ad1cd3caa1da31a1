// The drill files that `grade` writes.
import { accessSync, constants, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { formatDrill, type Drill } from "@tidemark/drills";
import { BadInputError } from "@tidemark/runtime";

function orExplain(folder: string, attempt: () => void): void {
  try {
    attempt();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new BadInputError(`Cannot write to ${folder} (${code}). Give --out a folder that you may write to.`);
  }
}

/** Makes the folder, and checks that it takes files. */
export function openFolder(folder: string): void {
  orExplain(folder, () => (mkdirSync(folder, { recursive: true }), accessSync(folder, constants.W_OK)));
}

/** An app runs in its drill file's folder, and the command was written for this one. */
function write(folder: string, file: string, drill: Drill): void {
  const back = relative(folder, ".");
  const cd = back === "" ? "" : `cd '${back.replaceAll("'", "'\\''")}' && `;
  const apps = Object.entries(drill.apps!).map(([name, app]) => [name, { ...app, run: cd + app.run }]);
  orExplain(folder, () => writeFileSync(file, formatDrill({ ...drill, apps: Object.fromEntries(apps) })));
}

/** Writes all of them or none. */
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

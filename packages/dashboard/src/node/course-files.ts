import { readdirSync, readFileSync } from "node:fs";
import { parse } from "yaml";
import { checkDrill, type Drill } from "@tidemark/drills";
import { loadDrill } from "@tidemark/drills/node";
import {
  challengeSchema,
  checkScenes,
  incidentSchema,
  lessonSchema,
  type CourseFiles,
} from "../course/chapter-file.ts";

const COURSE = new URL(import.meta.url.endsWith(".ts") ? "../../../../course/" : "../course/", import.meta.url);

/** Reads a folder's chapters, in the order of the numbers that begin their file names. */
function readFolder<T extends { drill: unknown }>(
  folder: string,
  schema: { parse(data: unknown): T },
): (T & { id: string; drill: Drill })[] {
  const names = readdirSync(new URL(folder, COURSE)).filter((name) => name.endsWith(".yaml"));
  return names.sort().map((name) => {
    const id = name.replace(/^\d+-|\.yaml$/g, "");
    const written = schema.parse(parse(readFileSync(new URL(`${folder}/${name}`, COURSE), "utf8")));
    const drill = typeof written.drill === "string" ? loadDrill(written.drill) : checkDrill(written.drill, id);
    return { ...written, id, drill };
  });
}

export function readCourse(): CourseFiles {
  const [lessons, incidents] = [readFolder("lessons", lessonSchema), readFolder("incidents", incidentSchema)];
  for (const file of [...lessons, ...incidents]) checkScenes(file);
  return { lessons, incidents, challenges: readFolder("challenges", challengeSchema) };
}

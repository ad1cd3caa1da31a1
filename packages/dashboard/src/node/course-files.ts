import { readdirSync, readFileSync } from "node:fs";
import { parse } from "yaml";
import { checkDrill } from "@tidemark/drills";
import { loadDrill } from "@tidemark/drills/node";
import {
  checkScenes,
  incidentSchema,
  lessonSchema,
  type ChapterFile,
  type CourseFiles,
} from "../course/chapter-file.ts";

const COURSE = new URL(import.meta.url.endsWith(".ts") ? "../../../../course/" : "../course/", import.meta.url);

type Written = Omit<ChapterFile, "id" | "drill"> & { readonly drill: unknown };

/** In the order of the numbers that begin their names. */
function readFolder<T extends Written>(folder: string, schema: { parse(data: unknown): T }): (T & ChapterFile)[] {
  const names = readdirSync(new URL(folder, COURSE)).filter((name) => name.endsWith(".yaml"));
  return names.sort().map((name) => {
    const id = name.replace(/^\d+-|\.yaml$/g, "");
    const written = schema.parse(parse(readFileSync(new URL(`${folder}/${name}`, COURSE), "utf8")));
    const drill = typeof written.drill === "string" ? loadDrill(written.drill) : checkDrill(written.drill, id);
    const file = { ...written, id, drill };
    checkScenes(file);
    return file;
  });
}

export function readCourse(): CourseFiles {
  return { lessons: readFolder("lessons", lessonSchema), incidents: readFolder("incidents", incidentSchema) };
}

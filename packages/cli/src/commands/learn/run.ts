import { readCatalogue, readCourse, renderPage, serveCourse } from "@tidemark/dashboard/node";
import { checkWholeNumber } from "../../arguments/values.ts";
import { reportWriter } from "../../output/out-file.ts";
import { stopOnSignal } from "../../signals.ts";
import type { LearnArguments } from "./command.ts";

/** The port is fixed because a browser stores the reader's progress under the page's address. */
const COURSE_PORT = 9080;
const COURSE_FILE = { option: "--out", noun: "course", what: "The course is a web page", endings: [".html", ".htm"] };

export async function run({ lang, out, port }: LearnArguments): Promise<void> {
  const write = out === undefined ? undefined : reportWriter(out, COURSE_FILE);
  const checkedPort = checkWholeNumber("port", port ?? COURSE_PORT, [0, 65_535]);
  const page = renderPage({
    kind: "course",
    course: { ...readCourse(), language: lang },
    catalogue: await readCatalogue(),
  });
  if (write) return write(page);
  const server = await serveCourse(page, checkedPort);
  stopOnSignal(() => server.close());
  console.log(`The course is at ${server.url}\nCtrl-C stops it. Your browser keeps your progress.`);
}

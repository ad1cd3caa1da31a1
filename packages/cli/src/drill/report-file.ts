import { accessSync, constants, existsSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { PageData } from "@tidemark/lab/live/model";
import { renderPage } from "@tidemark/lab/node/page";
import { BadInputError } from "@tidemark/runtime";

function orExplain(file: string, attempt: () => void): void {
  try {
    attempt();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new BadInputError(
      `Cannot write the report to ${file} (${code}). Name a file in a folder that you may write to.`,
    );
  }
}

/** Checks the place before the run, which may be long. The function that it returns writes the report. */
export function reportWriter(file: string): (data: PageData) => void {
  // Also keeps `--report mine.yaml`, with the drill's name forgotten, from overwriting a drill.
  if (!/\.html?$/i.test(file))
    throw new BadInputError(`The report is a web page, so give --report a name that ends in .html.`);
  if (existsSync(file) && statSync(file).isDirectory())
    throw new BadInputError(`${file} is a folder. Name a file for --report.`);
  orExplain(file, () => accessSync(existsSync(file) ? file : `${dirname(file)}/`, constants.W_OK));
  return (data) => {
    const page = renderPage(data);
    orExplain(file, () => writeFileSync(file, page));
    console.error(`The report is in ${file}.`);
  };
}

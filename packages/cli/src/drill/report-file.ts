import { accessSync, constants, existsSync, statSync, writeFileSync } from "node:fs";
import { dirname, extname } from "node:path";
import type { PageData } from "@tidemark/dashboard";
import { renderPage } from "@tidemark/dashboard/node";
import { BadInputError } from "@tidemark/runtime";

function orExplain(file: string, noun: string, attempt: () => void): void {
  try {
    attempt();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new BadInputError(
      `Cannot write the ${noun} to ${file} (${code}). Name a file in a folder that you may write to.`,
    );
  }
}

/** Checks the place before the run, which may be long. The function that it returns writes the file. */
export function fileWriter(
  file: string,
  kind: { option: string; what: string; endings: string[]; noun?: string },
): (text: string) => void {
  const { option, what, endings, noun = "report" } = kind;
  // Also keeps `--report mine.yaml`, with the drill's name forgotten, from overwriting a drill.
  if (!endings.includes(extname(file).toLowerCase())) {
    throw new BadInputError(`${what}, so give ${option} a name that ends in ${endings[0]}.`);
  }
  if (existsSync(file) && statSync(file).isDirectory())
    throw new BadInputError(`${file} is a folder. Name a file for ${option}.`);
  orExplain(file, noun, () => accessSync(existsSync(file) ? file : `${dirname(file)}/`, constants.W_OK));
  return (text) => {
    orExplain(file, noun, () => writeFileSync(file, text));
    console.error(`The ${noun} is in ${file}.`);
  };
}

export function reportWriter(file: string): (data: PageData) => void {
  const write = fileWriter(file, { option: "--report", what: "The report is a web page", endings: [".html", ".htm"] });
  return (data) => write(renderPage(data));
}

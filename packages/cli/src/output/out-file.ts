// The files that a command writes. Each path is checked before the work starts, so that a long run does not lose its
// result to a bad path, and no file of the user's is overwritten by mistake.
import { accessSync, constants, statSync, writeFileSync, type BigIntStats } from "node:fs";
import { dirname, extname } from "node:path";
import { BadInputError } from "@tidemark/runtime";

/** The paths of the files that the same command reads. */
export type Inputs = readonly (string | undefined)[];

function orExplain<T>(file: string, noun: string, attempt: () => T): T {
  try {
    return attempt();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new BadInputError(
      `Cannot write the ${noun} to ${file} (${code}). Name a file in a folder that you may write to.`,
    );
  }
}

const statOf = (path: string): BigIntStats | undefined => statSync(path, { bigint: true, throwIfNoEntry: false });

/** Checks that `file` can be written and is not an input, even through a link. Returns its stats if it exists. */
function checkPath(file: string, option: string, noun: string, inputs: Inputs): BigIntStats | undefined {
  const found = orExplain(file, noun, () => statOf(file));
  if (found?.isDirectory()) throw new BadInputError(`${file} is a folder. Name a file for ${option}.`);
  const isSame = (other?: BigIntStats): boolean => other?.dev === found!.dev && other.ino === found!.ino;
  if (found?.isFile() && inputs.some((input) => input !== undefined && isSame(statOf(input)))) {
    throw new BadInputError(`This command reads ${file}, and ${option} would replace it. Name another file.`);
  }
  orExplain(file, noun, () => accessSync(found ? file : `${dirname(file)}/`, constants.W_OK));
  return found;
}

/**
 * Writes the drill of `--out`. People edit their drills, so a file that is not empty is replaced only with `--force`.
 */
export function drillWriter(file: string, force: boolean, inputs: Inputs): (text: string) => void {
  const found = checkPath(file, "--out", "drill", inputs);
  if (found?.isFile() && found.size > 0 && !force) {
    throw new BadInputError(`${file} is not empty. Name another file for --out, or add --force to replace it.`);
  }
  return (text) => orExplain(file, "drill", () => writeFileSync(file, text));
}

interface ReportKind {
  readonly option: string;
  /** A clause that says what format the file has. */
  readonly what: string;
  readonly endings: readonly string[];
  readonly noun?: string;
}

/** Writes a report. Each run makes its report anew, so an earlier one is replaced without asking. */
export function reportWriter(file: string, kind: ReportKind, inputs: Inputs = []): (text: string) => void {
  const { option, what, endings, noun = "report" } = kind;
  // This check also protects a drill file from `tidemark drill --report mine.yaml`, where the report's name was
  // forgotten.
  if (!endings.includes(extname(file).toLowerCase())) {
    throw new BadInputError(`${what}, so give ${option} a name that ends in ${endings[0]}.`);
  }
  checkPath(file, option, noun, inputs);
  return (text) => {
    orExplain(file, noun, () => writeFileSync(file, text));
    console.error(`The ${noun} is in ${file}.`);
  };
}

// Mistakes on the command line: those that yargs lets through, and plain messages for those that it finds.
import { nearest } from "@tidemark/metadata";
import { BadInputError, hidePasswords } from "@tidemark/runtime";
import type { Arguments } from "yargs";
import { wordList } from "@tidemark/wording";

/** The names of the options that yargs knows for the command at hand. */
export interface DeclaredOptions {
  readonly key: object;
  readonly array: readonly string[];
  readonly string: readonly string[];
}

/** Refuses what yargs accepts: a repeated option, an empty value, and a word where a number belongs. */
export function checkValues(argv: Arguments, { key, array, string }: DeclaredOptions): true {
  for (const name of Object.keys(key)) {
    const value = argv[name];
    if (Array.isArray(value) && !array.includes(name)) throw new BadInputError(`Give --${name} only once.`);
    if (Number.isNaN(value)) throw new BadInputError(`--${name} must be a number.`);
    if (value === "" && string.includes(name)) throw new BadInputError(`--${name} needs a value.`);
  }
  return true;
}

/** Puts yargs's complaint about `words` in plain terms. `usages` are the commands' forms, such as "cut <a> <b>". */
export function usageError(
  complaint: string,
  words: string[],
  usages: string[],
  declared: DeclaredOptions,
): BadInputError {
  const names = usages.map((usage) => usage.split(" ")[0]!);
  const command = words.find((word) => names.includes(word));
  if (command === undefined) {
    const typed = words[0]?.startsWith("-") ? undefined : words[0];
    const problem = typed ? `Unknown command "${typed}". Did you mean "${nearest(typed, names)}"?` : "Name a command.";
    return new BadInputError(`${problem} "tidemark --help" lists them all.`);
  }
  const [, kind = "", subjects = ""] = /^([^:]*): (.*)/s.exec(complaint) ?? [];
  const [first = ""] = subjects.split(", ");
  const flag = words.map((word) => word.split("=")[0]!).find((word) => word === `--${first}` || word === `-${first}`);
  let problem = `${complaint.replace(/\s*\n\s*/g, " ").replace(/\.$/, "")}.`;
  if (kind.startsWith("Unknown argument")) {
    const options = Object.keys(declared.key).filter((name) => name.length > 1);
    problem = flag
      ? `Unknown option ${flag}. Did you mean --${nearest(first, options)}?`
      : `"${hidePasswords(first)}" is not expected.`;
  }
  if (kind.startsWith("Missing required argument"))
    problem = `Give ${wordList(subjects.split(", ").map((name) => `--${name}`))}.`;
  if (kind === "Not enough arguments following") problem = `--${first} needs a value.`;
  if (kind === "Not enough non-option arguments") problem = `Write "tidemark ${usages[names.indexOf(command)]}".`;
  return new BadInputError(`${problem} See "tidemark ${command} --help".`);
}

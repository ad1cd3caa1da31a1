import type { ArgumentsCamelCase, InferredOptionTypes, Options, PositionalOptions } from "yargs";

/** What a command looks like to its user. The parser and the help are both made from this. */
export interface Command {
  /** The command's name and then its positional arguments, in yargs's notation: `drill [drill..]`. */
  readonly usage: string;
  readonly describe: string;
  readonly positionals?: Readonly<Record<string, PositionalOptions & Pick<Options, "defaultDescription">>>;
  readonly options: Readonly<Record<string, Options>>;
  /** The help ends with these. Each is the words after `tidemark`, and what they do. */
  readonly examples?: readonly (readonly [words: string, effect: string])[];
}

/** The parsed arguments of a command that is declared `as const`. */
export type ArgumentsOf<C extends Command> = ArgumentsCamelCase<
  InferredOptionTypes<C["options"] & (C extends { positionals: infer P } ? P : {})>
>;

import { closeSync, openSync, readSync } from "node:fs";
import { parseLines, type Pair } from "dot-properties";
import { BadInputError } from "@tidemark/runtime";

const MAX_FILE_BYTES = 1 << 20;

/**
 * Reads a text file of at most 1 MiB. It reads in a loop, since one read of a pipe gives only what has been written so
 * far.
 */
export function readSmallFile(path: string): string {
  const bytes = Buffer.allocUnsafe(MAX_FILE_BYTES + 1);
  let size = 0;
  try {
    // Standard input is a socket when Node starts the command, and a socket cannot be opened by its name.
    const fd = path === "/dev/stdin" ? 0 : openSync(path, "r");
    for (let more = 1; more > 0 && size < bytes.length; size += more) more = readSync(fd, bytes.subarray(size));
    if (fd !== 0) closeSync(fd);
  } catch (error) {
    throw new BadInputError(`Cannot read ${path} (${(error as NodeJS.ErrnoException).code}). Check the path.`);
  }
  if (size > MAX_FILE_BYTES) throw new BadInputError(`${path} is larger than 1 MiB. Check the path.`);
  if (bytes.subarray(0, size).includes(0)) throw new BadInputError(`${path} is not UTF-8 text. Save it as UTF-8.`);
  return new TextDecoder().decode(bytes.subarray(0, size));
}

export interface Properties {
  readonly values: Readonly<Record<string, string>>;
  /** Returns "FILE:LINE: ", to go before a message about that name. */
  readonly placeOf: (name: string) => string;
  /**
   * Whether an unknown name is safe to print. If a key or a password spans lines and a backslash is missing, its next
   * line is read as a name, and must not be printed.
   */
  readonly looksLikeName: (name: string) => boolean;
}

/**
 * This tells a config's name from a line of a key. Base64 has no dots, and a line of it is hardly ever both all in
 * lower case and followed by a value.
 */
const NAME = /^([a-z][a-z\d_-]*(\.[\w-]+)+|[a-z]{1,20})$/;

/** Reads a Java properties file, as Kafka does: the last line for a name wins. */
export function readProperties(path: string): Properties {
  const text = readSmallFile(path);
  const pairs = parseLines(text, true).filter(({ type }) => type === "PAIR") as Required<Pair>[];
  const byName = new Map(pairs.map((pair) => [pair.key, pair]));
  return {
    values: Object.fromEntries(pairs.map(({ key, value }) => [key, value])),
    placeOf: (name) => `${path}:${text.slice(0, byName.get(name)!.range[0]).split(/\r\n?|\n/).length}: `,
    looksLikeName(name) {
      const pair = byName.get(name)!;
      const isAssigned = /[=:]/.test(pair.separator(text) ?? "");
      return (
        NAME.test(name) &&
        (name.includes(".") ? isAssigned || pair.value !== "" : isAssigned && /[^=]/.test(pair.value))
      );
    },
  };
}

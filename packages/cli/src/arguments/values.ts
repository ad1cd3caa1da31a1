// Reads and checks the values of options, where yargs's own types are not enough.
import { checkSettings, type ConfigDefinitions, type Settings } from "@tidemark/metadata";
import { BadInputError } from "@tidemark/runtime";

/** Splits `key=value` arguments, without checking the names. The last value for a key wins. */
export function parsePairs(pairs: readonly string[] = []): Settings {
  return Object.fromEntries(
    pairs.map((pair) => {
      const at = pair.indexOf("=");
      if (at > 0) return [pair.slice(0, at).trim(), pair.slice(at + 1).trim()];
      throw new BadInputError(
        `${JSON.stringify(pair.slice(0, 100))} is not key=value. Write it like min.insync.replicas=2.`,
      );
    }),
  );
}

/** Reads `--set` arguments, and checks them against the configs that the command takes. */
export function parseSettings(definitions: ConfigDefinitions, pairs?: readonly string[]): Settings {
  return checkSettings(definitions, parsePairs(pairs));
}

export function checkWholeNumber(option: string, value: number, [min, max]: readonly [number, number]): number {
  if (Number.isInteger(value) && value >= min && value <= max) return value;
  throw new BadInputError(`--${option} must be a whole number from ${min} to ${max}.`);
}

export const parseRacks = (list: string | undefined): string[] | undefined =>
  list === "" ? [] : list?.split(",").map((name) => name.trim());

/** Reads URLs that are separated by commas. `HOST:PORT` alone means HTTP. */
export function parseUrls(option: string, list: string, { https = false } = {}): string[] {
  return list.split(",").map((given) => {
    const text = given.includes("://") ? given.trim() : `http://${given.trim()}`;
    const url = URL.canParse(text) ? new URL(text) : undefined;
    // The message leaves the URL out, so that its password cannot end up in a log.
    if (text.includes("@")) throw new BadInputError(`--${option} takes no user name or password. Leave them out.`);
    if (url?.protocol === "http:" || (https && url?.protocol === "https:")) return url.origin;
    throw new BadInputError(
      `--${option} cannot be ${JSON.stringify(given)}. Write http://HOST:PORT, with commas between several.`,
    );
  });
}

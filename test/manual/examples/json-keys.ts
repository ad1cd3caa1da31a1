// Holds the JSON keys that the manual shows against JSON that tidemark has really given.
import { parse } from "yaml";

const isObject = (value): boolean => typeof value === "object" && value !== null;

/** Every object within `value`, at any depth. */
export const objectsIn = (value): object[] =>
  isObject(value) ? [...(Array.isArray(value) ? [] : [value]), ...Object.values(value).flatMap(objectsIn)] : [];

/** Returns an object for each part of a JSON Schema that has keys, with those keys and the keys one level below. */
export function objectsAllowedBy(schema: object): object[] {
  const keysIn = (part) => objectsIn(part).flatMap(({ properties }) => properties ?? []);
  return keysIn(schema).map((keys) =>
    Object.fromEntries(Object.entries(keys).map(([key, part]) => [key, Object.assign({}, ...keysIn(part))])),
  );
}

/** Reads a list of keys such as `risks: [{ kind, text, partitions? }]`. Returns undefined for any other code. */
export function shapeOf(code: string): object | undefined {
  if (!/^(\w+: )?\[?\{ .* \}\]?$/.test(code) || code.includes("...")) return undefined;
  // As YAML, a key without a value has null. Code that gives every key a value is an example of input.
  const shape = parse(code);
  return objectsIn(shape).some((object) => Object.values(object).includes(null)) ? objectsIn(shape)[0] : undefined;
}

/** Whether `real` has every key of `shape`, at every depth. A key that ends in "?" may be absent. */
export function fits(real, shape): boolean {
  if (!isObject(shape)) return true;
  if (Array.isArray(shape)) return Array.isArray(real) && real.some((item) => fits(item, shape[0]));
  const has = ([key, inner]) => key.endsWith("?") || (Object.hasOwn(real, key) && fits(real[key], inner));
  return isObject(real) && Object.entries(shape).every(has);
}

/** Returns the keys in the first column of each table that has `--json` in its header or in the line before it. */
export function jsonTablesIn(text: string): string[][] {
  return [...text.matchAll(/^(.*\n\n\|.*\n)((?:\|.*\n)+)/gm)]
    .filter(([, heading]) => heading.includes("`--json`"))
    .map(
      ([, , rows]) =>
        rows
          .match(/^\|[^|]*/gm)
          .join()
          .match(/(?<=`)\w+(?=`)/g) ?? [],
    )
    .filter((keys) => keys.length > 0);
}

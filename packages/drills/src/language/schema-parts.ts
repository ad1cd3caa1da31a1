// The building blocks of the drill format's schemas. Using them keeps all messages about mistakes worded alike.
import * as z from "zod";
import { nearest } from "@tidemark/metadata";

export const unknownWord = (what: string, word: string, valid: readonly string[]): string =>
  `Unknown ${what} ${JSON.stringify(word.slice(0, 40))}. Did you mean "${nearest(word, valid)}"?`;

/** A schema's error message. It finishes the sentence "It must be ...". */
export const mustBe = (error: string): { error: string } => ({ error });

export function wholeNumber(min: number, max = Number.MAX_SAFE_INTEGER): z.ZodInt {
  const range = max === Number.MAX_SAFE_INTEGER ? `, at least ${min}` : ` from ${min} to ${max}`;
  return z
    .int(mustBe(`a whole number${range}`))
    .min(min)
    .max(max);
}

/** A YAML map with only these keys. A misspelt key gets a suggestion. */
export function map<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const keys = Object.keys(shape);
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys" ? unknownWord("key", issue.keys[0]!, keys) : `a map of ${keys.join(", ")}`,
  });
}

export const text = z.string(mustBe("text"));
export const flag = z.boolean(mustBe("true or false"));
export const command = z
  .string(mustBe("a shell command"))
  .min(1)
  .regex(/^[^\0]*$/, mustBe("a shell command without a NUL character"));

const MAX_LISTED = 10;

/** One string, or a short list of strings. */
export const listOf = (one: z.ZodString, what: string): z.ZodUnion<[z.ZodString, z.ZodArray<z.ZodString>]> =>
  z.union([one, z.array(one).max(MAX_LISTED)], mustBe(`${what}, or a list of up to ${MAX_LISTED}`));

/** A map, or NAME=TEXT as the command line has it. */
export const pairs = z.union(
  [z.record(z.string(), text), listOf(text, "NAME=TEXT")],
  mustBe(`a map from names to texts, or a list of up to ${MAX_LISTED} such as NAME=TEXT`),
);

/** Reads a value of the `pairs` schema. A name without "=" gets an empty text. */
export function pairsIn(given: z.infer<typeof pairs> = []): [name: string, text: string][] {
  if (typeof given === "object" && !Array.isArray(given)) return Object.entries(given);
  return [given].flat().map((pair) => {
    const [name, rest = ""] = pair.split(/=(.*)/s);
    return [name!.trim(), rest.trim()];
  });
}

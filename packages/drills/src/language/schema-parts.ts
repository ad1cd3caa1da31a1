// What the drill format's schemas are built from, so that all their mistakes are worded alike.
import * as z from "zod";
import { nearest } from "@tidemark/metadata";

export const unknownWord = (what: string, word: string, valid: readonly string[]): string =>
  `Unknown ${what} ${JSON.stringify(word.slice(0, 40))}. Did you mean "${nearest(word, valid)}"?`;

/** Each message finishes the sentence "... must be". */
export const be = (error: string): { error: string } => ({ error });

export function whole(min: number, max = Number.MAX_SAFE_INTEGER): z.ZodInt {
  const range = max === Number.MAX_SAFE_INTEGER ? `, at least ${min}` : ` from ${min} to ${max}`;
  return z
    .int(be(`a whole number${range}`))
    .min(min)
    .max(max);
}

export function map<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const keys = Object.keys(shape);
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys" ? unknownWord("key", issue.keys[0]!, keys) : `a map of ${keys.join(", ")}`,
  });
}

export const text = z.string(be("text"));
export const flag = z.boolean(be("true or false"));

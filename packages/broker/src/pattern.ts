// Compiles the regular expressions that clients send. As in Kafka they are in RE2's syntax, so a match takes time in
// proportion to the text and no pattern can hang the broker.
import { RE2JS, RE2JSException } from "re2js";

/** A match may take this many steps for each character. A counted repeat such as `x{500}` is 500 of them. */
const MAX_PROGRAM_SIZE = 10_000;

export type Pattern =
  /** `matches` tests the whole of a name. */
  { readonly kind: "pattern"; matches(name: string): boolean } | { readonly kind: "invalid"; readonly problem: string };

export function compilePattern(source: string): Pattern {
  try {
    const regex = RE2JS.compile(source);
    if (regex.programSize() <= MAX_PROGRAM_SIZE) return { kind: "pattern", matches: (name) => regex.testExact(name) };
    return { kind: "invalid", problem: `The pattern has more than ${MAX_PROGRAM_SIZE} parts. Shorten it.` };
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    return { kind: "invalid", problem: `The pattern is not in RE2's syntax (${error.message.slice(0, 200)}).` };
  }
}

import type { Outcome } from "./outcome.ts";

type Pair = readonly [tidemark: Outcome[string], kafka: Outcome[string]];

/** By test name, the facts that differ. docs/kafka-differences.md gives the reason for each. */
export const KNOWN_DIFFERENCES: Record<string, Record<string, Pair>> = {};

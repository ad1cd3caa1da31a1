// Finds the records whose outputs came out of order.
import { OrderCheck } from "@tidemark/ledger";
import { groupBy } from "@tidemark/runtime";
import type { Output } from "../../destinations/destination.ts";
import { kindOfDestination } from "../../language/app-spec.ts";
import { outputsIn, type Input } from "../app-records.ts";

/** Partitions are read in turn, so of two outputs that were seen this close together, either may be the first. */
const SAME_MOMENT_MS = 500;

/** A record's first output. Undefined if it has none, or if two in different streams were seen too close together. */
function firstOf(outputs: readonly Output[]): Output | undefined {
  const [first, ...later] = outputs.toSorted((a, b) => a.seenAt - b.seenAt || a.position - b.position);
  const isRival = ({ stream, seenAt }: Output): boolean =>
    stream !== first!.stream && seenAt - first!.seenAt < SAME_MOMENT_MS;
  return later.some(isRival) ? undefined : first;
}

/**
 * The records whose first output lies ahead of the first output of an earlier record. Two records are compared only if
 * they share a partition and their outputs share a stream. For an `ordered` app they must share a key too.
 */
export function overtakers(inputs: readonly Input[], destination: string): Set<Input> {
  // The order in which a command prints rows says nothing of the order in which they were written.
  if (kindOfDestination(destination) === "store") return new Set();
  const firsts = inputs.flatMap((input, index) => {
    const output = firstOf(outputsIn(input, destination));
    return output ? { ...output, index, line: `${input.partition} ${output.stream} ${input.key}` } : [];
  });
  const found = [...groupBy(firsts, ({ line }) => line).values()].flatMap((line) => {
    const check = new OrderCheck();
    for (const { index } of line.sort((a, b) => a.position - b.position)) check.next(index);
    return check.overtakers.map(({ id }) => inputs[id]!);
  });
  return new Set(found);
}

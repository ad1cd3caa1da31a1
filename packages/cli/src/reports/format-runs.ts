import type { ExplainedRun } from "@tidemark/ledger";
import { number, paragraph } from "../output/text.ts";

const MAX_RUNS = 12;

/**
 * Lists runs of consecutive records that came to the same harm, each with its offsets and its cause. It returns one
 * paragraph, or none if there are no runs.
 */
export function formatRuns(
  title: string,
  runs: readonly (ExplainedRun & { topic?: string | undefined })[],
  limit = MAX_RUNS,
): string[] {
  if (runs.length === 0) return [];
  const lines = runs.slice(0, limit).map(({ topic, partition, offset, count, value, lastValue, why, life }) => {
    const quoted = (text: string): string => JSON.stringify(text.slice(0, 40));
    const what = count === 1 ? quoted(value) : `${number(count)} records, ${quoted(value)} to ${quoted(lastValue)}`;
    const offsets = count === 1 ? `offset ${offset}` : `offsets ${offset}–${(offset ?? 0) + count - 1}`;
    const where = [
      topic ?? [],
      partition === null ? [] : `partition ${partition}${life === undefined ? "" : " of the deleted topic"}`,
      offset === null ? [] : offsets,
    ].flat();
    return `  ${what}${where.length > 0 ? ` (${where.join(", ")})` : ""}\n${paragraph(why, "    ")}`;
  });
  if (runs.length > limit) lines.push(`  … and ${number(runs.length - limit)} more runs, which --json lists`);
  return [[title, ...lines].join("\n")];
}

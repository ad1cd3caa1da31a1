import type { DrillReport } from "@tidemark/drills";
import { counted } from "@tidemark/metadata";
import { columns, number, printable } from "../text.ts";
import { formatRuns } from "./format-runs.ts";

const MAX_LINE_CHARS = 200;

const MEANINGS = {
  handled: "different records that have their output",
  missed: "stored, and passed without an output",
  handledTwice: "records with more outputs than one handling gives",
  outOfOrder: "written ahead of an earlier record of their partition",
  restarts: "exited unasked, and was started again",
};

export function formatAppCounts({ apps }: DrillReport): string[] {
  return Object.entries(apps).map(([name, app]) => {
    const rows = Object.entries(MEANINGS).map(([count, meaning]) => [
      count,
      number(app[count as keyof typeof MEANINGS]),
      meaning,
    ]);
    const shortened = `  The lab shortened ${counted(app.shortenedWaits, "wait")} for a dead or paused member's session.`;
    return [`App ${name}`, columns(rows, "  "), ...(app.shortenedWaits > 0 ? [shortened] : [])].join("\n");
  });
}

export function formatAppRuns({ apps }: DrillReport, limit?: number): string[] {
  return Object.entries(apps).flatMap(([name, { reads: topic, missedRuns, repeatedRuns }]) => [
    ...formatRuns(
      `Missed by ${name}`,
      missedRuns.map((run) => ({ ...run, topic })),
      limit,
    ),
    ...formatRuns(
      `Handled twice by ${name}`,
      repeatedRuns.map((run) => ({ ...run, topic })),
      limit,
    ),
  ]);
}

/** Only where something kept the drill from running as written. */
export function formatLastOutputs({ apps, problems }: DrillReport): string[] {
  return Object.entries(problems.length > 0 ? apps : {}).map(([name, { lastOutput }]) => {
    const lines = lastOutput
      .split("\n")
      .map((line) => `  | ${printable(line.replaceAll("\t", "  ").slice(0, MAX_LINE_CHARS))}`);
    return lastOutput === "" ? `${name} printed nothing.` : [`The last output of ${name}:`, ...lines].join("\n");
  });
}

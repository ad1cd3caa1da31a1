import { groupCauses, type AdvisedRun, type DrillReport } from "@tidemark/drills";
import { counted } from "@tidemark/wording";
import { columns, number, paragraph, printable } from "../output/text.ts";
import { formatRuns } from "./format-runs.ts";

const MAX_LINE_CHARS = 200;
const RUNS_OF_A_CAUSE = 3;

const MEANINGS = {
  handled: "different records that have their output",
  missed: "stored, and passed without an output",
  handledTwice: "records with more outputs than one handling gives",
  deadLettered: "written to a dead-letter topic",
  outOfOrder: "written ahead of an earlier record",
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
    return [
      `App ${name}, judged by ${Object.keys(app.destinations).join(", ")}`,
      columns(rows, "  "),
      ...(app.shortenedWaits > 0 ? [shortened] : []),
    ].join("\n");
  });
}

/** Equal causes are told once, with what to change. */
export function formatAppRuns({ apps }: DrillReport): string[] {
  return Object.entries(apps).flatMap(([name, { reads: topic, missedRuns, repeatedRuns }]) => {
    const told = (title: string, all: readonly AdvisedRun[]): string[] =>
      groupCauses(all).map(({ runs }) => {
        const [listing] = formatRuns(
          `${title} ${name}`,
          runs.map((run) => ({ ...run, topic })),
          RUNS_OF_A_CAUSE,
        );
        return `${listing}\n${paragraph(`To change: ${runs[0].advice}`, "  ")}`;
      });
    return [...told("Missed by", missedRuns), ...told("Handled twice by", repeatedRuns)];
  });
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

// The parts of a drill's printed report that are about its apps.
import { groupCauses, type AdvisedRun, type DrillReport } from "@tidemark/drills";
import { counted } from "@tidemark/wording";
import { columns, number, paragraph, printable } from "../output/text.ts";
import { formatRuns } from "./format-runs.ts";

const MAX_LINE_CHARS = 200;
const RUNS_OF_A_CAUSE = 3;

const MEANINGS = {
  handled: "records for which the app gave its output",
  missed: "stored records that the app moved past without an output",
  handledTwice: "records with more outputs than one handling gives",
  deadLettered: "written to a dead-letter topic",
  outOfOrder: "written ahead of an earlier record",
  restarts: "times that the app exited by itself and was started again",
};

export function formatAppCounts({ apps }: DrillReport): string[] {
  return Object.entries(apps).map(([name, app]) => {
    const rows = Object.entries(MEANINGS).map(([count, meaning]) => [
      count,
      number(app[count as keyof typeof MEANINGS]),
      meaning,
    ]);
    const shortened = `  tidemark cut short ${counted(app.shortenedWaits, "wait")} for the session of a dead or paused member to end.`;
    return [
      `App ${name}, judged by ${Object.keys(app.destinations).join(", ")}`,
      columns(rows, "  "),
      ...(app.shortenedWaits > 0 ? [shortened] : []),
    ].join("\n");
  });
}

/** Lists the records that each app missed or handled twice. Each cause is given once, with what to change. */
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

/** Shows what each app printed last, but only if something kept the drill from running as written. */
export function formatLastOutputs({ apps, problems }: DrillReport): string[] {
  return Object.entries(problems.length > 0 ? apps : {}).map(([name, { lastOutput }]) => {
    const lines = lastOutput
      .split("\n")
      .map((line) => `  | ${printable(line.replaceAll("\t", "  ").slice(0, MAX_LINE_CHARS))}`);
    return lastOutput === "" ? `${name} printed nothing.` : [`The last output of ${name}:`, ...lines].join("\n");
  });
}

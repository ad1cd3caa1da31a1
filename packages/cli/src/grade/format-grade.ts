import { appOf, describeDurability, type Grade, type GradedDrill, type Guarantee } from "@tidemark/drills";
import { counted } from "@tidemark/metadata";
import { formatAppRuns, formatLastOutputs } from "../drill/format-apps.ts";
import { columns, number, paragraph } from "../text.ts";

const RUNS_SHOWN = 3;

const MEANINGS: Record<Guarantee, string> = {
  "exactly-once": "missed no record and repeated none",
  "at-least-once": "missed no record, and handled some twice",
  "at-most-once": "repeated no record, and missed some",
  none: "missed some records, and handled others twice",
};

export function outcomeOf(report: GradedDrill): string {
  if (!report.tried) return "not tried";
  const { missed, handledTwice } = appOf(report);
  const harms = [missed > 0 && `${number(missed)} missed`, handledTwice > 0 && `${number(handledTwice)} handled twice`];
  return harms.filter(Boolean).join(", ") || "each record once";
}

/** The guarantee, and how far it goes. */
export function describeGrade(name: string, { guarantee, problem, drills }: Grade): string {
  const tried = drills.slice(1).filter((drill) => drill.tried);
  if (guarantee === null) {
    const misses = tried.some((drill) => appOf(drill).missed > 0);
    return `${problem}${misses ? ` It is not at-least-once: ${name} missed records.` : ""}`;
  }
  const shortened = drills.reduce((sum, drill) => sum + appOf(drill).shortenedWaits, 0);
  return [
    `Under ${counted(tried.length, "failure")}, ${name} ${MEANINGS[guarantee]}.`,
    "This is evidence and not proof: each failure was tried once, and other failures and timings were not.",
    `The grade is the service's and not a cluster's: its topics were fixed at ${describeDurability(drills[0]!.holdsFor.topics[0]!)}, and it chose its own acks.`,
    appOf(drills[0]!).writes === undefined && "Without --writes, no output could be held back or left unacknowledged.",
    shortened > 0 &&
      `The lab shortened ${counted(shortened, "wait")}, by removing a dead or paused member before its session had ended.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function formatStory(report: GradedDrill): string[] {
  const told = report.tried
    ? formatAppRuns(report, RUNS_SHOWN)
    : [...report.problems.map((problem) => paragraph(problem)), ...formatLastOutputs(report)];
  if (told.length === 0) return [];
  return [[paragraph(`${report.drill}: ${report.about}`), ...told.map((text) => text.replace(/^/gm, "  "))].join("\n")];
}

export function formatGrade(name: string, result: Grade): string {
  const { guarantee, expected, passed, drills } = result;
  const rows = drills.map((report) => {
    const { inputs, missed, handledTwice, outOfOrder, restarts } = appOf(report);
    const counts = [inputs, missed, handledTwice, outOfOrder, restarts].map(number);
    return [report.drill, ...(report.tried ? counts : ["not tried"])];
  });
  return [
    columns([["FAILURE", "RECORDS", "MISSED", "HANDLED TWICE", "OUT OF ORDER", "EXITED UNASKED"], ...rows]),
    ...drills.flatMap(formatStory),
    paragraph(describeGrade(name, result)),
    guarantee === null
      ? "FAILED: no grade."
      : `${passed ? "PASSED" : "FAILED"}: the guarantee is ${guarantee}. Expected: ${expected}.`,
  ].join("\n\n");
}

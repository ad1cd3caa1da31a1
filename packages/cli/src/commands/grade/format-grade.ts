import { appOf, describeGrade, describeResult, harmCausesOf } from "@tidemark/grade";
import type { HarmCause, Grade, GradedDrill, Service } from "@tidemark/grade";
import { counted } from "@tidemark/wording";
import { columns, number, paragraph } from "../../output/text.ts";
import { formatLastOutputs } from "../../reports/format-apps.ts";

const COLUMNS = {
  inputs: "RECORDS",
  missed: "MISSED",
  handledTwice: "HANDLED TWICE",
  deadLettered: "DEAD-LETTERED",
  outOfOrder: "OUT OF ORDER",
  restarts: "EXITED UNASKED",
} as const;

function formatTable({ deadLetter = [] }: Service, drills: readonly GradedDrill[]): string {
  const counts = (Object.keys(COLUMNS) as (keyof typeof COLUMNS)[]).filter(
    (count) => count !== "deadLettered" || deadLetter.length > 0,
  );
  const rows = drills.map((report) => [
    report.drill,
    ...(report.tried ? counts.map((count) => number(appOf(report)[count])) : ["not tried"]),
  ]);
  return columns([["FAILURE", ...counts.map((count) => COLUMNS[count])], ...rows]);
}

const formatFinding = ({ fate, count, failures, why, advice }: HarmCause): string =>
  [
    paragraph(`${counted(count, "record")} ${fate}, under ${failures.join(", ")}`),
    paragraph(why, "  "),
    paragraph(`To change: ${advice}`, "  "),
  ].join("\n");

/** Says why a failure could not be tried. */
export function formatProblems(report: GradedDrill): string {
  const told = [...report.problems.map((problem) => paragraph(problem)), ...formatLastOutputs(report)];
  return [paragraph(`${report.drill}: ${report.about}`), ...told.map((text) => text.replace(/^/gm, "  "))].join("\n");
}

/** The paragraphs of `afterword` are printed just before the grade itself. */
export function formatGrade(service: Service, grade: Grade, afterword: readonly string[]): string {
  // Causes are found by comparing with the run without faults. If that run failed, there are none to give.
  const findings = grade.judged.length > 0 ? harmCausesOf(service, grade) : [];
  return [
    formatTable(service, grade.drills),
    ...findings.map(formatFinding),
    ...grade.drills.filter(({ tried }) => !tried).map(formatProblems),
    ...afterword,
    describeGrade(service, grade)
      .map((sentences) => paragraph(sentences))
      .join("\n"),
    describeResult(service, grade),
  ].join("\n\n");
}

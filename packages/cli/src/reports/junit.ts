import { create } from "xmlbuilder";
import { describeHoldsFor, describePassedOver, unmetExpectations, type DrillReport } from "@tidemark/drills";
import { reportWriter, type Inputs } from "../output/out-file.ts";
import { formatLastOutputs } from "./format-apps.ts";
import { formatHarms, summaryOf } from "./format-report.ts";

const inSeconds = (ms: number): string => (ms / 1000).toFixed(3);

/**
 * A drill counts as skipped if nothing was expected of it. A run with `--exec` never does, since it fails if it loses a
 * record.
 */
const isSkipped = ({ passed, enforced, producer }: DrillReport): boolean => passed && !enforced && producer === "drill";

/** A drill that could not run as written is an error, and one that did harm where none was expected is a failure. */
function formatJunit(name: string, reports: readonly DrillReport[], problem?: string): string {
  const failed = reports.filter(({ passed }) => !passed);
  const errors = failed.filter(({ problems }) => problems.length > 0).length;
  const time = inSeconds(reports.reduce((sum, { tookMs }) => sum + tookMs, 0));
  const totals = {
    name,
    tests: reports.length,
    failures: failed.length - errors,
    errors,
    skipped: reports.filter(isSkipped).length,
    time,
  };
  // XML cannot hold most control characters, not even escaped.
  const root = create("testsuites", { encoding: "UTF-8" }, {}, { invalidCharReplacement: "\uFFFD" }).att(totals);
  const suite = root.ele("testsuite", totals);
  for (const report of reports) {
    const test = suite.ele("testcase", { name: report.drill, classname: name, time: inSeconds(report.tookMs) });
    const passedOver = describePassedOver(report);
    if (passedOver) test.ele("properties").ele("property", { name: "passedOver", value: passedOver });
    if (isSkipped(report))
      test.ele("skipped", { message: `Nothing was expected under these settings: ${summaryOf(report)}.` });
    if (!report.passed) {
      const reasons = [...report.problems, ...unmetExpectations(report)];
      const details = [...reasons, ...formatLastOutputs(report), ...formatHarms(report)].join("\n");
      const message = reasons[0] ?? problem ?? summaryOf(report);
      test.ele(report.problems.length > 0 ? "error" : "failure", { message }).txt(details);
    }
    const timeline = report.timeline.map(({ atMs, text }) => `${inSeconds(atMs)} ${text}`);
    test.ele("system-out").txt([...timeline, describeHoldsFor(report.holdsFor), `${summaryOf(report)}.`].join("\n"));
  }
  return `${root.end({ pretty: true })}\n`;
}

export function junitWriter(file: string, inputs: Inputs): (...args: Parameters<typeof formatJunit>) => void {
  const write = reportWriter(file, { option: "--junit", what: "JUnit's report is XML", endings: [".xml"] }, inputs);
  return (...args) => write(formatJunit(...args));
}

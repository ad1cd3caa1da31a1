import type { Story, Suite } from "@tidemark/dashboard";
import { appOf, describeGrade, describeResult, harmCausesOf, headlineOf, outcomeOf } from "@tidemark/grade";
import type { Grade, GradedDrill, Service } from "@tidemark/grade";

/** A failure that did harm is never shown in green, even if `--expect` allows that harm. */
function toneOf(report: GradedDrill): Suite["rows"][number]["tone"] {
  const { missed, handledTwice, outOfOrder } = appOf(report);
  return !report.passed || missed > 0 ? "bad" : handledTwice + outOfOrder > 0 ? "warning" : "good";
}

/** Turns a grade into the page that `--report` writes. */
export function suiteOf(service: Service, grade: Grade, storyOf: (report: GradedDrill) => Story): Suite {
  return {
    title: headlineOf(service, grade),
    result: { text: describeResult(service, grade), passed: grade.passed },
    about: describeGrade(service, grade),
    findings: grade.judged.length > 0 ? harmCausesOf(service, grade) : [],
    rows: grade.drills.map((report) => ({ outcome: outcomeOf(report), tone: toneOf(report), story: storyOf(report) })),
  };
}

import { splitStep, tellStep, topicsOf, unroll, type Drill, type DrillReport } from "@tidemark/drills";
import type { StoryStep } from "../model.ts";

/** A drill's steps as sentences, between its start and its outcome. None is told past the one at index `failedAt`. */
export function storySteps(
  drill: Drill,
  failedAt: number,
  report: DrillReport | undefined,
  isLaterPart: boolean,
): StoryStep[] {
  const unmet = report?.enforced ? report.expectations.filter(({ met }) => !met).map(({ step }) => step) : [];
  const told = unroll(drill.steps)
    .slice(0, failedAt + 1)
    .map(({ step, number }, index) => ({
      text: tellStep(step, drill),
      number,
      isRemark: splitStep(step)[0] === "say",
      // The report does not say which step of a `repeat` it was, so those stay unmarked.
      hasFailed: index === failedAt || (unmet.includes(number) && step === drill.steps[number - 1]),
    }));
  const topics = topicsOf(drill).length === 1 ? "the topic is" : "the topics are";
  return [
    { text: isLaterPart ? "the earlier steps are over" : `the cluster is up, and ${topics} empty`, isRemark: false },
    ...told,
    { text: "everything is mended, and the ledger is counted", isRemark: false },
  ];
}

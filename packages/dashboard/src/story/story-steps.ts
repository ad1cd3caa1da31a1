import { splitStep, tellCommandStep, tellStep, topicsOf, unroll } from "@tidemark/drills";
import { type Drill, type DrillReport, type Step } from "@tidemark/drills";
import type { StoryStep } from "./model.ts";

interface StepsRun {
  /** How many steps the run got through, including a step that stopped it. */
  readonly count: number;
  readonly hasFailed: (step: Step, index: number) => boolean;
  readonly report: DrillReport | undefined;
  readonly isLaterPart: boolean;
  /** True if the user's command writes the records, at its own pace, in place of the drill's producer. */
  readonly isCommand: boolean;
}

/** Puts a drill's steps into sentences, and adds one for the start and one for the outcome. */
export function storySteps(drill: Drill, { count, hasFailed, report, isLaterPart, isCommand }: StepsRun): StoryStep[] {
  const unmet = report?.enforced ? report.expectations.filter(({ met }) => !met).map(({ step }) => step) : [];
  const told = unroll(drill.steps)
    .slice(0, count)
    .map(({ step, number }, index) => {
      // The report does not say which of the steps inside a `repeat` it means, so those stay unmarked.
      const isIt = (named: number | undefined): boolean => named === number && step === drill.steps[number - 1];
      const passedOver = report?.passedOver.find((one) => isIt(one.step));
      const text = isCommand ? tellCommandStep(step, drill) : tellStep(step, drill);
      return {
        text: passedOver ? `${text}. That did not happen: ${passedOver.saw}` : text,
        number,
        isRemark: splitStep(step)[0] === "say",
        hasFailed: hasFailed(step, index) || unmet.some(isIt),
      };
    });
  const topics = topicsOf(drill).length === 1 ? "the topic is" : "the topics are";
  return [
    { text: isLaterPart ? "the earlier steps are over" : `the cluster is up, and ${topics} empty`, isRemark: false },
    ...told,
    { text: "everything is mended, and the ledger is counted", isRemark: false },
  ];
}

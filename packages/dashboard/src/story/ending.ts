import { describeHoldsFor, describeRemedy, describeSearch, settingList, unmetExpectations } from "@tidemark/drills";
import type { DrillReport, HarmDone } from "@tidemark/drills";
import { remedyInChinese, searchInChinese } from "../chinese/remedies.ts";
import { appViewOf, explanationsOf, transactionExplanations } from "../ledger/explanations.ts";
import type { RemediesView, StoryEnding } from "./model.ts";
import { storyVerdictOf } from "./verdict.ts";

export function remediesOf({ remedies, remedySearch }: HarmDone, apps: DrillReport["apps"] = {}): RemediesView {
  return {
    search: describeSearch({ remedySearch, apps }),
    searchZh: searchInChinese(remedySearch),
    remedies: remedies.map((remedy) => ({
      set: remedy.set,
      settings: settingList(remedy.set).join(", "),
      text: describeRemedy(remedy),
      zh: remedyInChinese(remedy),
    })),
  };
}

export function endingOf(report: DrillReport): StoryEnding {
  const explanations = [
    ...explanationsOf(report.topic, report, "earliest"),
    ...transactionExplanations(report.transactionRuns),
  ];
  const outcome = {
    ledger: { ...report.ledger, explanations },
    problems: [...report.problems, ...unmetExpectations(report)],
    apps: Object.entries(report.apps).map(([name, app]) => appViewOf(name, app, report.problems.length > 0)),
  };
  return {
    ...outcome,
    verdict: storyVerdictOf(outcome),
    rules: report.rules,
    holdsFor: describeHoldsFor(report.holdsFor),
    isCommand: report.producer === "command",
    ...remediesOf(report, report.apps),
  };
}

// Turns what a ledger says of harmed records into the explanations that the page lists.
import { groupCauses, type AdvisedRun, type AppReport } from "@tidemark/drills";
import type { ExplainedRun, LossCause, AuditResult, TransactionRun } from "@tidemark/ledger";
import { partitionName } from "@tidemark/protocol";
import type { Explanation } from "../model.ts";
import { shorten } from "../picture/shown-bytes.ts";
import type { AppView, CauseView } from "../story/model.ts";

/** The page lists at most this many explanations for each fate. */
const MAX_EXPLANATIONS = 100;

function explain(
  topic: string,
  fate: Explanation["fate"],
  runs: readonly (ExplainedRun & { topic?: string })[],
): Explanation[] {
  return runs.slice(0, MAX_EXPLANATIONS).map((run) => {
    const own = run.topic ?? topic;
    const partition = run.partition === null ? own : partitionName({ topic: own, partition: run.partition });
    const { offset, count, value, lastValue, why, life } = run;
    const values = [shorten(value), shorten(lastValue)] as const;
    const cause = fate === "lost" && { cause: run.cause as LossCause };
    return {
      fate,
      partition,
      offset,
      count,
      values,
      why,
      ...cause,
      ...(life !== undefined && { isOfDeletedTopic: true }),
    };
  });
}

export function appViewOf(name: string, app: AppReport, showsOutput: boolean): AppView {
  const { reads, handled, missed, handledTwice, outOfOrder, restarts, shortenedWaits, deadLettered } = app;
  const causes = (fate: string, all: readonly AdvisedRun[]): CauseView[] =>
    groupCauses(all).map(({ runs: [{ partition, offset, value, why, advice }], count }) => ({
      fate,
      count,
      why: `${count > 1 ? "The first is" : "It is"} “${shorten(value)}”, at offset ${offset} of ${reads}-${partition}. ${why}`,
      advice,
    }));
  return {
    name,
    counts: { handled, missed, handledTwice, outOfOrder, restarts },
    deadLettered,
    shortenedWaits,
    causes: [...causes("missed", app.missedRuns), ...causes("handled twice", app.repeatedRuns)],
    explanations: [...explain(reads, "missed", app.missedRuns), ...explain(reads, "handled twice", app.repeatedRuns)],
    lastOutput: showsOutput ? app.lastOutput : "",
  };
}

export const transactionExplanations = (runs: readonly TransactionRun[]): Explanation[] =>
  runs
    .slice(0, MAX_EXPLANATIONS)
    .flatMap((run) => explain(run.topic, run.harm === "abortedRead" ? "read though aborted" : run.harm, [run]));

/** Explains each run of harmed records in a topic. `first` says which end of a long list is kept. */
export function explanationsOf(topic: string, result: AuditResult, first: "earliest" | "latest"): Explanation[] {
  const told = (fate: Explanation["fate"], runs: readonly ExplainedRun[]): Explanation[] =>
    explain(topic, fate, first === "latest" ? runs.toReversed() : runs);
  return [
    ...told("lost", result.lostRuns),
    ...told("duplicated", result.duplicatedRuns),
    ...told("reordered", result.reorderedRuns),
    ...told("skipped", result.skippedRuns),
    ...told("read twice", result.readTwiceRuns),
    ...told("resurrected", result.resurrectedRuns),
  ];
}

import { SingleBar } from "cli-progress";
import { findRemedies, type Drill, type DrillReport } from "@tidemark/drills";

/** Searches for remedies, with progress on standard error: a bar on a terminal, and elsewhere a line now and then. */
export async function tryRemedies(drill: Drill, report: DrillReport, seed?: number): Promise<DrillReport> {
  if (report.remedySearch.outcome !== "not-run") return report;
  const { replayer } = await import("@tidemark/simulator");
  const format = "Trying other settings {bar} replay {replays}";
  const bar = new SingleBar({ format, clearOnComplete: true, noTTYOutput: true, notTTYSchedule: 5000, barsize: 20 });
  const onProgress = (replays: number, shareSpent: number): void =>
    replays === 1 ? bar.start(1, shareSpent, { replays }) : bar.update(shareSpent, { replays });
  return findRemedies(drill, report, { replay: replayer(seed), onProgress }).finally(() => bar.stop());
}

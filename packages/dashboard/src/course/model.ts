// The course as the page gets it: the words of its files, and the runs that its worker makes from them.
import type { LedgerCounts, LossCause } from "@tidemark/ledger";
import type { Settings } from "@tidemark/metadata";
import type { Explanation, Frame, Language } from "../model.ts";
import type { CourseFiles, IncidentFile } from "./chapter-file.ts";
import type { QuizAnswer } from "./measures.ts";

/** Records that met the same harm for the same reason. */
export type HarmedRecords = { readonly count: number } & (
  | { readonly fate: "lost"; readonly cause: LossCause; readonly values: Explanation["values"] }
  | { readonly fate: "duplicated" | "reordered" }
);

/** One run of a lesson's or an incident's drill. */
export interface ChapterRun {
  /** The settings that differ from those of the chapter's first run. */
  readonly set: Settings;
  readonly frames: readonly Frame[];
  /**
   * The times at which the player can stop: the start, the end of each scene and, if the answer is read from the
   * ledger, the time after the healing.
   */
  readonly stepEnds: readonly number[];
  readonly ledger: LedgerCounts;
  readonly findings: readonly HarmedRecords[];
}

/** A run of a lesson, under its own settings or under one of its `tries`. */
export interface Round extends ChapterRun {
  /** The right answer to the lesson's question, as measured in this run. */
  readonly answer: QuizAnswer;
  /** The values that this run had for the settings that the answer depends on. */
  readonly settings: Settings;
}

export interface Course extends CourseFiles {
  readonly language: Language;
}

/**
 * Lists every combination of an incident's knobs, the settings that a learner can change. Each combination holds only
 * the settings that differ from the incident's own, so the first is empty.
 */
export function variantsOf({ knobs }: IncidentFile): Settings[] {
  let sets: Settings[] = [{}];
  for (const [name, [, ...others]] of Object.entries(knobs)) {
    sets = [...sets, ...others.flatMap((value) => sets.map((set) => ({ ...set, [name]: value })))];
  }
  return sets;
}

/** The numbers of the variants that make only some of the changes of `variant`. The first makes no change. */
export function lesserVariants(incident: IncidentFile, variant: number): number[] {
  const sets = variantsOf(incident);
  const isPart = (set: Settings): boolean =>
    Object.entries(set).every(([name, value]) => sets[variant]![name] === value);
  return sets.flatMap((set, index) => (index !== variant && isPart(set) ? [index] : []));
}

export type ReplayOutcome = "harmed" | "writes-failed" | "overdone" | "mended";

/** A service whose writes fail has nothing to lose, so doing no harm is not enough. */
function outcomeOf({ findings, ledger }: ChapterRun): ReplayOutcome {
  if (findings.length > 0) return "harmed";
  return ledger.acked < ledger.sent ? "writes-failed" : "mended";
}

/**
 * Says whether a learner's settings have mended an incident. `lesser` are the runs of the replay's `lesserVariants`. If
 * one of them does as well, the learner has changed more than is needed.
 */
export function judgeReplay(replay: ChapterRun, lesser: readonly ChapterRun[]): ReplayOutcome {
  const outcome = outcomeOf(replay);
  return outcome === "mended" && lesser.some((run) => outcomeOf(run) === "mended") ? "overdone" : outcome;
}

/** The cause that a learner must pick to diagnose this harm. */
export const causeOf = (finding: HarmedRecords): string =>
  finding.fate === "lost" ? finding.cause.kind : finding.fate;

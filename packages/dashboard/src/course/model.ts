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

export interface ChapterRun {
  /** What differs from the first run. */
  readonly set: Settings;
  readonly frames: readonly Frame[];
  /** The start, the end of each scene, and the mended cluster if the answer is counted there. */
  readonly stepEnds: readonly number[];
  readonly ledger: LedgerCounts;
  readonly findings: readonly HarmedRecords[];
}

export interface Round extends ChapterRun {
  /** Measured in this run. */
  readonly answer: QuizAnswer;
  /** The values that this run had for the settings that the answer depends on. */
  readonly settings: Settings;
}

export interface Course extends CourseFiles {
  readonly language: Language;
}

/** The settings of each combination of an incident's knobs that differ from its own, beginning with none. */
export function variantsOf({ knobs }: IncidentFile): Settings[] {
  let sets: Settings[] = [{}];
  for (const [name, [, ...others]] of Object.entries(knobs)) {
    sets = [...sets, ...others.flatMap((value) => sets.map((set) => ({ ...set, [name]: value })))];
  }
  return sets;
}

/** The variants that make only some of this one's changes, beginning with the one that makes none. */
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

/** `lesser` are the runs of the replay's `lesserVariants`. If one of them does as well, a change was needless. */
export function judgeReplay(replay: ChapterRun, lesser: readonly ChapterRun[]): ReplayOutcome {
  const outcome = outcomeOf(replay);
  return outcome === "mended" && lesser.some((run) => outcomeOf(run) === "mended") ? "overdone" : outcome;
}

/** What a diagnosis names. */
export const causeOf = (finding: HarmedRecords): string =>
  finding.fate === "lost" ? finding.cause.kind : finding.fate;

// The course as the page gets it: the words of its files, and the runs that its worker makes from them.
import type { LedgerCounts, LossCause } from "@tidemark/ledger";
import type { Settings } from "@tidemark/metadata";
import type { Frame, Language } from "../model.ts";
import type { CourseFiles, IncidentFile } from "./chapter-file.ts";
import type { Answer } from "./measures.ts";

/** Records that met the same harm for the same reason. */
export type Finding = { readonly count: number } & (
  { readonly fate: "lost"; readonly cause: LossCause } | { readonly fate: "duplicated" | "reordered" }
);

export interface Run {
  /** What differs from the first run. */
  readonly set: Settings;
  readonly frames: readonly Frame[];
  /** The start, the end of each scene, and the mended cluster if the answer is counted there. */
  readonly stepEnds: readonly number[];
  readonly ledger: LedgerCounts;
  readonly findings: readonly Finding[];
}

export interface Round extends Run {
  /** Measured in this run. */
  readonly answer: Answer;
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

/** What a diagnosis names. */
export const causeOf = (finding: Finding): string => (finding.fate === "lost" ? finding.cause.kind : finding.fate);

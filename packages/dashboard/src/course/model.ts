// The course as the page gets it: the words of its files, and a recording of each run that they offer.
import type { LedgerCounts, LossCause } from "@tidemark/ledger";
import type { Settings } from "@tidemark/metadata";
import type { Frame, Language, Translated } from "../model.ts";

export type Answer = string | number | boolean;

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

interface Chapter {
  readonly id: string;
  readonly title: Translated;
  readonly idea: Translated;
  readonly scenes: readonly Translated[];
  readonly rule: Translated;
}

export interface Round extends Run {
  /** Measured in this run. */
  readonly answer: Answer;
  /** Every round but the first changes one setting. `why` follows its run. */
  readonly change?: { readonly hint: Translated; readonly why: Translated };
}

export interface Lesson extends Chapter {
  readonly question: Translated;
  /** How many scenes come before the question. */
  readonly askAfter: number;
  /** `mistake` is for a learner who chose this, where the run says otherwise. */
  readonly choices: readonly { readonly value: Answer; readonly mistake?: Translated }[];
  readonly rounds: readonly Round[];
}

export interface Incident extends Chapter {
  /** The settings on offer, each with its values. The first values are those of the incident. */
  readonly knobs: Readonly<Record<string, readonly string[]>>;
  /** One for each combination, beginning with the incident itself. */
  readonly runs: readonly Run[];
}

export interface Course {
  readonly language: Language;
  readonly lessons: readonly Lesson[];
  readonly incidents: readonly Incident[];
}

/** What a diagnosis names. */
export const causeOf = (finding: Finding): string => (finding.fate === "lost" ? finding.cause.kind : finding.fate);

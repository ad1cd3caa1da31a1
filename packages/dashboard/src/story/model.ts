// What the page is sent of a recorded drill, and what it sends to have one run.
import type { HarmDone } from "@tidemark/drills";
import type { Acks, Settings } from "@tidemark/metadata";
import type { Explanation, Frame, LedgerView, TimelineLine } from "../model.ts";

export const MAX_DRILL_BYTES = 256 << 10;

export interface DrillRequest {
  /** The name of the drill's file, for error messages. */
  readonly name: string;
  readonly text: string;
  readonly contrast?: number;
}

export interface DrillProgress {
  readonly story: Story;
  /** What a search for remedies needs. It is set once the story has its ending. */
  readonly harm?: HarmDone;
}

export interface StoryStep {
  readonly text: string;
  /**
   * The step's number in the drill's file, from 1. The steps of a `repeat` share one. The start and the outcome have
   * none.
   */
  readonly number?: number;
  /** True for a `say` step, which only has words for the reader. */
  readonly isRemark: boolean;
  /** True if the drill got no further, or the counts were not as this step expected. */
  readonly hasFailed?: boolean;
}

export interface StoryOutline {
  readonly name: string;
  readonly about: string;
  /** What the drill teaches. It is empty unless this run confirms it. */
  readonly lesson: string;
  /** Set if the drill did not run as written, so that its own words may not hold. */
  readonly caveat?: string | undefined;
  readonly ranOn: string;
  readonly settings: readonly string[];
  /** The drill's steps, after one entry for the start and before one for the final healing and count. */
  readonly steps: readonly StoryStep[];
}

/** Records that an app harmed for the same cause. `why` explains the first of them. */
export interface CauseView {
  readonly fate: string;
  readonly count: number;
  readonly why: string;
  readonly advice: string;
}

export interface AppView {
  readonly name: string;
  readonly counts: Readonly<Record<"handled" | "missed" | "handledTwice" | "outOfOrder" | "restarts", number>>;
  readonly deadLettered: number;
  readonly shortenedWaits: number;
  readonly causes: readonly CauseView[];
  /** The harmed records, which are marked in the picture of the app's input topic. */
  readonly explanations: readonly Explanation[];
  /** The app's last printed lines. They are left out unless the drill had a problem. */
  readonly lastOutput: string;
}

export interface RemediesView {
  /** For a run that did harm: how the search for remedies went, and what it found. */
  readonly search?: string;
  readonly searchZh?: string;
  readonly remedies: readonly { set: Settings; settings: string; text: string; zh: string }[];
}

/** The worst that happened in a run. The tone is good only if no step failed and no harm was done. */
export interface StoryVerdict {
  readonly text: string;
  readonly tone: "good" | "warning" | "bad";
}

export interface StoryEnding extends RemediesView {
  readonly verdict: StoryVerdict;
  readonly apps: readonly AppView[];
  readonly ledger: LedgerView;
  readonly rules: string;
  /** A sentence with the settings that the ledger holds for. */
  readonly holdsFor: string;
  /** True if another program wrote the records, so that its refused writes are not known. */
  readonly isCommand: boolean;
  /** Steps that failed, and expectations that were not met. */
  readonly problems: readonly string[];
}

/** A recorded drill. `stepEnds` has the time of the frame at which each finished step ended. */
export interface Story extends StoryOutline {
  readonly frames: readonly Frame[];
  readonly stepEnds: readonly number[];
  /** Where the times in an app's causes count from. Without it, the page counts from the first frame. */
  readonly startedAt?: number | undefined;
  readonly timeline: readonly TimelineLine[];
  /**
   * The names of the partitions that the frames may show, with the apps' outputs listed apart. `all` is the number of
   * partitions that the drill's topics have.
   */
  readonly partitions: {
    readonly inputs: readonly string[];
    readonly outputs: readonly string[];
    readonly all: number;
  };
  readonly ending?: StoryEnding;
}

export interface MatrixCellView {
  readonly scenario: string;
  readonly acks: Acks;
  readonly minInsyncReplicas: number;
  readonly unclean: boolean;
  readonly story: Story;
}

export interface MatrixView {
  readonly ranOn: string;
  readonly scenarios: readonly { readonly name: string; readonly about: string }[];
  readonly total: number;
  readonly cells: readonly MatrixCellView[];
}

/** The drills of one run, or of a grade. */
export interface Suite {
  readonly title: string;
  readonly result?: { readonly text: string; readonly passed: boolean };
  /** Paragraphs that stand under the title. */
  readonly about?: readonly string[];
  /** The causes of harm. Each has the names of the drills that showed it as its `failures`. */
  readonly findings?: readonly (CauseView & { readonly failures: readonly string[] })[];
  readonly rows: readonly {
    readonly story: Story;
    readonly outcome: string;
    readonly tone: StoryVerdict["tone"];
  }[];
}

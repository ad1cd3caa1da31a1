import type { LedgerCounts } from "@tidemark/ledger";
import type { ClusterEvent, Settings } from "@tidemark/metadata";
import { describeEvent, isRoutine } from "@tidemark/wording";
import type { AppReport } from "../apps/app.ts";
import type { Condition, Drill } from "../language/schema.ts";
import { describeBound } from "../language/step.ts";
import type { HoldsFor } from "../settings/holds-for.ts";
import type { Expectation } from "./expectations.ts";
import type { DrillVerdict } from "./drill-verdict.ts";

export interface TimelineEntry {
  /** The time since the drill began. */
  readonly atMs: number;
  readonly node: ClusterEvent["node"];
  readonly kind: ClusterEvent["kind"];
  readonly text: string;
}

/** The counts that mean harm, which a remedy should bring to zero. The worst comes first. */
export const HARMS = [
  "lost",
  "torn",
  "abortedRead",
  "hanging",
  "resurrected",
  "duplicated",
  "reordered",
  "skipped",
] as const;
export type Harm = (typeof HARMS)[number];

export const harmsIn = (ledger: LedgerCounts): Harm[] => HARMS.filter((harm) => ledger[harm]);

/**
 * An `until` that did not come true and did not fail the drill, because it was optional or the drill ran under other
 * settings than its own. Steps count from 1.
 */
export interface PassedOver {
  readonly step: number;
  readonly until: Condition;
  readonly saw: string;
}

export interface Remedy {
  /** The changed settings, in the form that `--set` takes. */
  readonly set: Settings;
  readonly removes: readonly Harm[];
  /** How many records the group skipped without this remedy. It is given if the remedy only lessens the skipping. */
  readonly skippedBefore?: number;
  /** In how many replays, each with different timing, the remedy worked. */
  readonly timings: number;
  /** `ledger` and `passedOver` come from the replay that used the drill's own seed. */
  readonly ledger: LedgerCounts;
  readonly passedOver: readonly PassedOver[];
}

export type RemedySearch =
  | { readonly outcome: "no-harm" | "not-run" | "not-replayable" | "too-large" }
  | { readonly outcome: "not-reproduced"; readonly replays: number }
  | {
      readonly outcome: "found" | "none-helps";
      readonly replays: number;
      readonly tried: number;
      /** False if the search used up its replays before it had tried every change. */
      readonly isComplete: boolean;
      /** The counts of a replay with no setting changed. */
      readonly baseline: LedgerCounts;
    };

/** What `tidemark drill --json` prints. */
export interface DrillReport extends Omit<DrillVerdict, "doubts">, Pick<Drill, "about" | "lesson"> {
  readonly drill: string;
  /** No problem came up, and every enforced expectation was met. */
  readonly passed: boolean;
  /** Names the Kafka version whose replication rules the cluster followed. */
  readonly rules: string;
  readonly holdsFor: HoldsFor;
  /** The first of `topics`. */
  readonly topic: string;
  /** Who wrote the records. Of the user's command, tidemark knows only what it printed and what reached the log. */
  readonly producer: "drill" | "command";
  readonly apps: Readonly<Record<string, AppReport>>;
  /** The settings that the drill was given from outside. */
  readonly overrides: Settings;
  /** Whatever kept the drill from running as written. */
  readonly problems: readonly string[];
  readonly passedOver: readonly PassedOver[];
  readonly remedies: readonly Remedy[];
  readonly remedySearch: RemedySearch;
  readonly expectations: readonly Expectation[];
  /** False if other settings or the user's command left no expectation to enforce. */
  readonly enforced: boolean;
  readonly timeline: readonly TimelineEntry[];
  readonly tookMs: number;
}

/** Returns undefined for a routine event, which the timeline leaves out. */
export function toTimelineEntry(event: ClusterEvent, startedAt: number): TimelineEntry | undefined {
  if (isRoutine(event) || (event.kind === "process-exited" && event.wasAsked)) return undefined;
  const atMs = Math.max(0, Math.round(event.time - startedAt));
  return { atMs, node: event.node, kind: event.kind, text: describeEvent(event) };
}

/** Says which required waits were passed over under other settings. Returns undefined if there were none. */
export function describePassedOver({ passedOver }: Pick<DrillReport, "passedOver">): string | undefined {
  const steps = [...new Set(passedOver.filter(({ until }) => !until.optional).map(({ step }) => step))];
  if (steps.length === 0) return undefined;
  const waits = steps.length === 1 ? `until in step ${steps[0]} was` : `untils in steps ${steps.join(", ")} were`;
  return `the ${waits} passed over, so the drill did not run as it was written`;
}

/** A sentence for each expectation that fails the drill. */
export function unmetExpectations({ expectations, enforced }: DrillReport): string[] {
  return expectations
    .filter(({ met }) => !met && enforced)
    .map(
      ({ name, expected, actual, step }) =>
        `Expected ${name} to be ${describeBound(expected)}${step ? ` at step ${step}` : ""}, and it was ${actual ?? "not known"}.`,
    );
}

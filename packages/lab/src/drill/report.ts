import { describeEvent, isRoutine, type ClusterEvent, type Settings } from "@tidemark/protocol";
import type { LedgerCounts, Statement } from "../ledger/statement.ts";
import type { LogWindow } from "../replica-files/log-window.ts";
import type { Bound, Drill, Expectations } from "./schema.ts";
import { within } from "./step.ts";

export interface TimelineEntry {
  /** Since the drill began. */
  readonly atMs: number;
  readonly node: ClusterEvent["node"];
  readonly kind: ClusterEvent["kind"];
  readonly text: string;
}

export interface Expectation {
  readonly name: string;
  readonly expected: Bound;
  readonly actual: number | null;
  readonly met: boolean;
}

/** What `tidemark drill --json` prints. */
export interface DrillReport extends Statement, Pick<Drill, "about" | "lesson"> {
  readonly drill: string;
  /** No problem came up, and every enforced expectation was met. */
  readonly passed: boolean;
  /** Which Kafka's rules the cluster followed. */
  readonly rules: string;
  readonly topic: string;
  /** What was put over the drill's own settings. */
  readonly overrides: Settings;
  /** Whatever kept the drill from running as written. */
  readonly problems: readonly string[];
  readonly expectations: readonly Expectation[];
  /** False with other settings or another producer than the drill's own. */
  readonly enforced: boolean;
  readonly logs: readonly LogWindow[];
  readonly timeline: readonly TimelineEntry[];
  readonly tookMs: number;
}

/** Undefined for an event that the story does without. */
export function toTimelineEntry(event: ClusterEvent, startedAt: number): TimelineEntry | undefined {
  const foretold = event.kind === "process-exited" && (event.code === 0 || event.signal === "SIGKILL");
  if (isRoutine(event) || foretold) return undefined;
  const atMs = Math.max(0, Math.round(event.time - startedAt));
  return { atMs, node: event.node, kind: event.kind, text: describeEvent(event) };
}

export function checkExpectations({ errors = {}, ...counts }: Expectations, ledger: LedgerCounts): Expectation[] {
  const check = (name: string, expected: Bound, actual: number | null = null): Expectation => ({
    name,
    expected,
    actual,
    met: within(expected, actual),
  });
  return [
    ...Object.entries(counts).map(([name, bound]) => check(name, bound, ledger[name as keyof typeof counts])),
    ...Object.entries(errors).map(([name, bound]) => check(name, bound, ledger.errors[name] ?? 0)),
  ];
}

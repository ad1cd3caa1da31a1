import { describeBound, type Drill, type DrillReport, type ExplainedRun } from "@tidemark/lab/drills";
import type { LedgerCounts } from "@tidemark/lab/drills";
import type { SettingsInit } from "@tidemark/protocol";
import { formatLogs } from "./format-logs.ts";
import { columns, number, paragraph, seconds } from "../text.ts";

const MAX_RUNS = 12;

const MEANINGS = {
  sent: "",
  acked: "the producer reported success",
  refused: "certainly not written",
  unknown: "failed, but may have been written",
  lost: "acknowledged, and absent at the end",
  duplicated: "extra copies",
  reordered: "stored ahead of a record sent earlier",
  writtenUnacked: "not acknowledged, yet present",
  readThenLost: "seen by a consumer, and absent at the end",
  diverged: "offsets at which the replicas differ",
  expired: "deleted by retention",
  readTwice: "read more than once by the group",
  skipped: "in the log, and never read by the group",
};

export const setFlags = (settings: SettingsInit): string =>
  Object.entries(settings)
    .map(([name, value]) => `--set ${name}=${value}`)
    .join(" ");

function formatLedger(ledger: LedgerCounts): string {
  const { unavailableMs, latencyMs, errors } = ledger;
  const rows = Object.entries(MEANINGS).flatMap(([name, meaning]) => {
    const count = ledger[name as keyof typeof MEANINGS];
    return count === undefined || (name === "expired" && count === 0) ? [] : [[name, number(count), meaning]];
  });
  if (unavailableMs !== null)
    rows.push(["unavailable", seconds(unavailableMs), "the longest wait for any write to succeed"]);
  const lines = ["Ledger", columns(rows, "  ")];
  if (latencyMs) lines.push(`  Latency of acknowledged writes: p50 ${latencyMs.p50} ms, p99 ${latencyMs.p99} ms`);
  const met = Object.entries(errors).map(([name, count]) => `${name} ${number(count)}`);
  if (met.length > 0) lines.push(paragraph(`Records in failed attempts: ${met.join(", ")}`, "  "));
  return lines.join("\n");
}

function formatRuns(title: string, runs: readonly ExplainedRun[]): string | undefined {
  if (runs.length === 0) return undefined;
  const lines = runs.slice(0, MAX_RUNS).map(({ partition, offset, count, value, lastValue, why }) => {
    const quoted = (text: string): string => JSON.stringify(text.slice(0, 40));
    const what = count === 1 ? quoted(value) : `${number(count)} records, ${quoted(value)} to ${quoted(lastValue)}`;
    const offsets = count === 1 ? `offset ${offset}` : `offsets ${offset}–${(offset ?? 0) + count - 1}`;
    const where = [partition === null ? [] : `partition ${partition}`, offset === null ? [] : offsets].flat();
    return `  ${what}${where.length > 0 ? ` (${where.join(", ")})` : ""}\n${paragraph(why, "    ")}`;
  });
  if (runs.length > MAX_RUNS) lines.push(`  … and ${number(runs.length - MAX_RUNS)} more runs, which --json lists`);
  return [title, ...lines].join("\n");
}

function formatOutcome({ expectations, enforced, passed, problems, ledger, tookMs }: DrillReport): string {
  const results = expectations.map(({ name, expected, actual, met }) =>
    met ? `${name} ${describeBound(expected)}` : `${name} ${describeBound(expected)} (GOT ${actual ?? "none"})`,
  );
  const lines = problems.map((problem) => paragraph(problem));
  const heading = enforced ? "Expected" : "Expected of the drill as written, and not enforced";
  if (results.length > 0) lines.unshift(paragraph(`${heading}: ${results.join(", ")}.`));
  const lost = `${number(ledger.lost)} of ${number(ledger.acked)} acknowledged records lost`;
  return [...lines, `${passed ? (enforced ? "PASSED" : "DONE") : "FAILED"} in ${seconds(tookMs)}: ${lost}.`].join("\n");
}

/** All that follows the timeline. The lesson and the contrasts are told only where they hold: for the drill as written. */
export function formatReport(report: DrillReport, { contrasts = [] }: Drill): string {
  const asWritten = report.enforced && report.passed;
  const tries = contrasts.map(({ set, about }) => `Try ${setFlags(set)}\n${paragraph(about, "  ")}`);
  return [
    ...report.logs.map(formatLogs),
    `${formatLedger(report.ledger)}\n  Rules: ${report.rules}`,
    formatRuns("Lost", report.lostRuns),
    formatRuns("Duplicated", report.duplicatedRuns),
    asWritten && report.lesson && paragraph(report.lesson),
    asWritten && tries.join("\n"),
    formatOutcome(report),
  ]
    .filter(Boolean)
    .join("\n\n");
}

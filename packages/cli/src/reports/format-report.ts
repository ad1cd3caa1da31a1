// A drill's report as text for the terminal.
import { describeBound, describeHoldsFor, describePassedOver, describeRemedy, describeSearch } from "@tidemark/drills";
import { harmsIn, type AppReport, type Drill, type DrillReport } from "@tidemark/drills";
import type { ExplainedRun } from "@tidemark/ledger";
import type { SettingsInit } from "@tidemark/metadata";
import { counted, seconds, wordList } from "@tidemark/wording";
import { columns, number, paragraph } from "../output/text.ts";
import { formatAppCounts, formatAppRuns, formatLastOutputs } from "./format-apps.ts";
import { formatLogs } from "./format-logs.ts";
import { formatRuns } from "./format-runs.ts";

const MEANINGS = {
  sent: "",
  acked: "the producer reported success",
  refused: "certainly not written",
  unknown: "failed, but may have been written",
  lost: "acknowledged, but not in the log that survived",
  duplicated: "extra copies",
  reordered: "stored ahead of a record sent earlier",
  writtenUnacked: "not acknowledged, yet stored",
  readThenLost: "read by a consumer, but not in the log that survived",
  diverged: "offsets at which the replicas differ",
  expired: "deleted by retention, or on request",
  compacted: "replaced by a newer record of the same key, or a tombstone that compaction removed",
  resurrected: "keys that were deleted, and have a value again",
  unjudged: "acknowledged, and nothing shows whether they survived",
  readTwice: "read more than once by the group",
  torn: "transactions of which a read_committed consumer gets only a part",
  abortedRead: "records of aborted transactions that a consumer gets",
  hanging: "partitions with an open transaction that no coordinator will end",
  skipped: "stored, and never read by the group",
  revoked: "partitions that members gave up in rebalances",
};
type Count = keyof typeof MEANINGS;

/** These counts are shown only if they are above zero. */
const ONLY_IF_ANY: readonly string[] = ["expired", "compacted", "resurrected", "unjudged", "revoked"];

/**
 * With `--exec`, tidemark sees only the lines that the command prints and the records that reach a log. Some counts
 * then have another meaning, and those with null here are not shown.
 */
const COMMAND_MEANINGS: Partial<Record<Count, string | null>> = {
  sent: null,
  refused: null,
  unknown: null,
  acked: "printed by the command as delivered",
  reordered: "stored ahead of a record printed earlier",
  writtenUnacked: "stored, and never printed",
};

export const setFlags = (settings: SettingsInit): string =>
  Object.entries(settings)
    .map(([name, value]) => `--set ${name}=${value}`)
    .join(" ");

function formatLedger({ ledger, producer }: DrillReport): string {
  const { unavailableMs, latencyMs, errors } = ledger;
  const isCommand = producer === "command";
  const rows = Object.entries({ ...MEANINGS, ...(isCommand && COMMAND_MEANINGS) }).flatMap(([name, meaning]) => {
    const count = ledger[name as Count];
    const isShown = count !== undefined && meaning !== null && (count > 0 || !ONLY_IF_ANY.includes(name));
    return isShown ? [[name, number(count), meaning]] : [];
  });
  const wait = isCommand ? "the longest gap between the command's lines" : "the longest wait for any write to succeed";
  if (unavailableMs !== null) rows.push(["unavailable", seconds(unavailableMs), wait]);
  if (ledger.revoked)
    rows.push(["stopped", seconds(ledger.stoppedMs!), "the longest time that a revoked partition had no reader"]);
  const lines = ["Ledger", columns(rows, "  ")];
  if (isCommand) lines.push("  How many writes the command tried, and how many failed, is not known.");
  if (latencyMs) lines.push(`  Latency of acknowledged writes: p50 ${latencyMs.p50} ms, p99 ${latencyMs.p99} ms`);
  const met = Object.entries(errors).map(([name, count]) => `${name} ${number(count)}`);
  if (met.length > 0) lines.push(paragraph(`Records in failed attempts: ${met.join(", ")}`, "  "));
  return lines.join("\n");
}

/** Lists every record that came to harm, with the cause. */
export function formatHarms(report: DrillReport): string[] {
  const isOneTopic = Object.keys(report.topics).length === 1;
  const told = (title: string, runs: readonly ExplainedRun[]): string[] =>
    formatRuns(title, isOneTopic ? runs.map((run) => ({ ...run, topic: undefined })) : runs);
  return [
    ...told("Lost", report.lostRuns),
    ...Object.entries({ torn: "Torn", abortedRead: "Aborted, and read", hanging: "Hanging" }).flatMap(([harm, title]) =>
      told(
        title,
        report.transactionRuns.filter((run) => run.harm === harm),
      ),
    ),
    ...told("Duplicated", report.duplicatedRuns),
    ...told("Deleted keys that came back", report.resurrectedRuns),
    ...told("Skipped by the group", report.skippedRuns),
    ...told("Read twice by the group", report.readTwiceRuns),
    ...formatAppRuns(report),
  ];
}

function formatRemedies(report: DrillReport): string | undefined {
  const search = describeSearch(report);
  const found = report.remedies.map((one) => `  ${setFlags(one.set)}\n${paragraph(describeRemedy(one), "    ")}`);
  return search && ["Remedies", ...found, paragraph(search, "  ")].join("\n");
}

/** Sums up an app's counts. Those that break an expectation come first, and then those above zero. */
function summaryOfApp(name: string, app: AppReport, { expectations }: DrillReport): string {
  const { missed, handledTwice, outOfOrder, deadLettered, restarts } = app;
  const clauses = {
    missed: `missed ${number(missed)}`,
    handledTwice: `handled ${number(handledTwice)} twice`,
    handled: `handled ${number(app.handled)}`,
    outOfOrder: `put ${number(outOfOrder)} out of order`,
    deadLettered: `dead-lettered ${number(deadLettered)}`,
    restarts: `exited unasked ${counted(restarts, "time")}`,
  };
  const isUnmet = (count: string): boolean => expectations.some((one) => !one.met && one.name === `${name}.${count}`);
  const weight = (count: keyof typeof clauses): number => 2 * Number(isUnmet(count)) + Number(app[count] > 0);
  const told = (Object.keys(clauses) as (keyof typeof clauses)[])
    .filter((count) => count === "missed" || count === "handledTwice" || isUnmet(count))
    .sort((a, b) => weight(b) - weight(a));
  return `${name} ${wordList(told.map((count) => clauses[count]))}`;
}

/**
 * Sums up a drill for its last line. The apps and the cluster each get a part, and the part most to blame comes first.
 */
export function summaryOf(report: DrillReport): string {
  const { ledger, apps, problems, expectations } = report;
  const lost = `${number(ledger.lost)} of ${number(ledger.acked)} acknowledged records lost`;
  const others = (
    [
      "torn",
      "abortedRead",
      "hanging",
      "duplicated",
      "reordered",
      "resurrected",
      "skipped",
      "diverged",
      "unjudged",
    ] as const
  ).flatMap((name) => (ledger[name] ? `${number(ledger[name])} ${name}` : []));
  const hasFailed = (name: string): boolean => expectations.some((one) => !one.met && one.name.startsWith(`${name}.`));
  // The order of blame: an app that broke an expectation, the cluster if it broke one, an app that missed records,
  // the cluster if it did harm, any other app, and last a cluster that did no harm.
  const blame = ([name, app]: [string, AppReport]): number => (hasFailed(name) ? 4 : app.missed > 0 ? 2 : 1);
  const hasClusterFailed = expectations.some(({ name, met }) => !met && !name.includes("."));
  const parts = [
    ...Object.entries(apps).map((entry) => ({ text: summaryOfApp(...entry, report), blame: blame(entry) })),
    { text: [lost, ...others].join(", "), blame: hasClusterFailed ? 3 : harmsIn(ledger).length > 0 ? 1.5 : 0 },
  ].sort((a, b) => b.blame - a.blame);
  const brokeOff = problems.length > 0 && parts.length > 1 && "the drill did not run as written";
  return [brokeOff, ...parts.map(({ text }) => text), describePassedOver(report)].filter(Boolean).join("; ");
}

export const verdictOf = ({ passed, enforced }: DrillReport): string =>
  passed ? (enforced ? "PASSED" : "DONE") : "FAILED";

function formatOutcome(report: DrillReport): string {
  const { expectations, enforced, problems, tookMs } = report;
  const results = expectations.map(
    ({ name, expected, actual, met, step }) =>
      `${name} ${describeBound(expected)}${step ? ` at step ${step}` : ""}${met ? "" : ` (GOT ${actual ?? "none"})`}`,
  );
  const lines = [...problems.map((problem) => paragraph(problem)), ...formatLastOutputs(report)];
  const heading = enforced ? "Expected" : "Expected of the drill as written, and not enforced";
  if (results.length > 0) lines.unshift(paragraph(`${heading}: ${results.join(", ")}.`));
  return [
    paragraph(describeHoldsFor(report.holdsFor)),
    ...lines,
    `${verdictOf(report)} in ${seconds(tookMs)}: ${summaryOf(report)}.`,
  ].join("\n");
}

/**
 * Formats all that follows the timeline. The lesson and the settings to try are shown only if the drill passed with its
 * own settings and producer, since they were written for that run.
 */
export function formatReport(report: DrillReport, { contrasts = [] }: Drill): string {
  const asWritten = report.passed && report.producer === "drill" && Object.keys(report.overrides).length === 0;
  const isRemedy = (set: SettingsInit): boolean => report.remedies.some((one) => setFlags(one.set) === setFlags(set));
  const tries = contrasts
    .filter(({ set }) => !isRemedy(set))
    .map(({ set, about }) => `Try ${setFlags(set)}\n${paragraph(about, "  ")}`);
  return [
    ...report.logs.map(formatLogs),
    `${formatLedger(report)}\n  Rules: ${report.rules}`,
    ...formatAppCounts(report),
    ...formatHarms(report),
    formatRemedies(report),
    asWritten && report.lesson && paragraph(report.lesson),
    asWritten && tries.join("\n"),
    formatOutcome(report),
  ]
    .filter(Boolean)
    .join("\n\n");
}

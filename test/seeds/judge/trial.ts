// One seed of the judge: a random drill, whose counts, causes and remedies are checked against what really happened.
import { isDeepStrictEqual } from "node:util";
import { findRemedies, formatDrill } from "@tidemark/drills";
import { replayer } from "@tidemark/simulator";
import { randomDrill } from "../support/random-drill.ts";
import { runWitnessed } from "./truth.ts";

function mistakeIn({ report, truth }) {
  if (truth === undefined) return report.passed ? "it passes with a partition that has no leader" : undefined;
  const { ledger, lost } = report;
  const counts = { ...truth.ledger, ...(ledger.skipped !== undefined && truth.group) };
  const wrong = Object.keys(counts).find((name) => ledger[name] !== counts[name]);
  if (wrong) return `${wrong} is ${ledger[wrong]}, and should be ${counts[wrong]}`;
  if (truth.refusedYetStored > 0) return "a write that counts as refused was stored";
  for (const [index, { id, kind, ackedBy }] of truth.causes.entries()) {
    const { value, cause } = lost[index];
    if (value !== String(id)) return `record ${value} is called lost, and not record ${id}`;
    if (cause.kind !== kind || cause.ackedBy !== ackedBy) {
      return `record ${id} has the cause ${cause.kind} by ${cause.ackedBy}, and should have ${kind} by ${ackedBy}`;
    }
  }
  // A group that is stuck, or a transaction that could not be ended, is a problem of the run and has no cause.
  const isWhole = !report.problems.some((problem) => /^In the group|could not be ended/.test(problem));
  return isWhole ? (mistakeInGroup(report, truth) ?? mistakeInTransactions(report, truth)) : undefined;
}

const differs = (cause, right) => Object.keys(right).some((key) => cause[key] !== right[key]);

/** Checks the cause of the first and the last record in each run of skipped or repeated records. */
function mistakeInGroup({ skippedRuns, readTwiceRuns }, truth) {
  const kinds = { skipped: [skippedRuns, truth.causeOfSkip], "read twice": [readTwiceRuns, truth.causeOfRepeat] };
  for (const [fate, [runs, causeOf]] of Object.entries(kinds)) {
    for (const { cause, value, lastValue } of runs) {
      const id = [value, lastValue].map(Number).find((one) => differs(cause, causeOf(one)));
      if (id !== undefined)
        return `record ${id} is ${fate} by ${JSON.stringify(cause)}, and not by ${JSON.stringify(causeOf(id))}`;
    }
  }
  return undefined;
}

function mistakeInTransactions({ transactionRuns }, truth) {
  for (const { harm, value, cause } of transactionRuns.filter((run) => run.cause.kind !== "read-uncommitted")) {
    const right = truth.causeInTransaction(Number(value));
    const isBlamed = ({ broker, how }) =>
      broker === cause.broker && (cause.how === how || (cause.how === "unknown" && !how?.includes("-")));
    if (cause.kind === right.kind && (right.lackedBy?.some(isBlamed) ?? true)) continue;
    return `record ${value} is ${harm} by ${JSON.stringify(cause)}, and not by ${JSON.stringify(right)}`;
  }
  return undefined;
}

/** Runs the drill again with the remedy as --set, as a user would, and checks that the remedy keeps its promise. */
async function mistakeInRemedy(drill, seed, { set, removes, skippedBefore, ledger }) {
  const rerun = await runWitnessed(drill, seed, set);
  const name = `under the remedy ${JSON.stringify(set)}`;
  const mistake = mistakeIn(rerun);
  if (mistake) return `${name}, ${mistake}`;
  if (!isDeepStrictEqual(rerun.report.ledger, ledger)) return `${name}, the ledger is not the one promised`;
  if (rerun.truth.group.skipped >= skippedBefore) return `${name}, no fewer records are skipped`;
  const left = removes.find((harm) => ({ ...rerun.truth.ledger, ...rerun.truth.group })[harm] > 0);
  return left && `${name}, records are still ${left}`;
}

export async function runTrial(seed, mutant) {
  const remedies = mutant === undefined || mutant.needsRemedies;
  const drill = randomDrill(seed);
  const run = await runWitnessed(drill, seed);
  const report = remedies ? await findRemedies(drill, run.report, { replay: replayer(seed) }) : run.report;
  let failure = mistakeIn(run);
  let holdElsewhere = 0;
  for (const remedy of report.remedies) {
    failure ??= await mistakeInRemedy(drill, seed, remedy);
    // Try a timing that the search never saw. A rare race may end otherwise there, so a miss is counted and passes.
    const { ledger } = (await runWitnessed(drill, seed + 1_000_000, remedy.set)).report;
    if (remedy.removes.every((harm) => ledger[harm] === 0)) holdElsewhere++;
  }
  const kinds = [
    ...report.lostRuns.map(({ cause }) => `lost to ${cause.kind}`),
    ...report.skippedRuns.map(({ cause }) => `skipped for ${cause.reason ?? cause.kind}`),
    ...report.readTwiceRuns.map(({ cause }) => `read twice for ${cause.kind}`),
    ...report.transactionRuns.map(({ harm, cause }) => `${harm} for ${cause.kind}`),
  ].map((kind) => [kind, 1]);
  const counts = {
    records: report.ledger.sent,
    "that could not run as written": Number(report.problems.length > 0),
    ...Object.fromEntries(
      ["lost", "duplicated", "reordered", "expired", "compacted", "resurrected", "skipped"].map((name) => [
        `with records ${name}`,
        Number(report.ledger[name] > 0),
      ]),
    ),
    ...Object.fromEntries(kinds),
    [`search ${report.remedySearch.outcome}`]: 1,
    remedies: report.remedies.length,
    "that hold on a seed that the search never saw": holdElsewhere,
  };
  const story = () => [
    formatDrill(drill),
    ...report.timeline.map(({ atMs, text }) => `${atMs} ${text}`),
    ...report.problems,
    ...[report.lostRuns, report.skippedRuns, report.readTwiceRuns, report.transactionRuns]
      .flat()
      .map(({ value, count, why }) => `${value} (${count}): ${why}`),
  ];
  return { failure, counts, story };
}

// Turns the verdict on a finished drill into its report, and decides whether the drill has passed.
import { OFFSETS_TOPIC, TRANSACTION_TOPIC } from "@tidemark/protocol";
import type { Workload } from "../load/workload.ts";
import { runsAsWritten, type DrillOptions } from "../runner/drill-options.ts";
import type { DrillWatch } from "../runner/drill-watch.ts";
import { describeRules, durabilityOf, type HoldsFor } from "../settings/holds-for.ts";
import type { DrillVerdict } from "./drill-verdict.ts";
import { checkExpectations, mergeExpectations, ownExpectations } from "./expectations.ts";
import { harmsIn, toTimelineEntry, type DrillReport, type RemedySearch, type TimelineEntry } from "./report.ts";

interface FinishedDrill extends Pick<DrillReport, "problems" | "passedOver"> {
  readonly watch: DrillWatch;
  readonly workload: Workload;
  readonly verdict: DrillVerdict & Pick<DrillReport, "apps">;
  /** The durability settings of every topic before the first step, since steps can change them. */
  readonly durabilityAtStart: HoldsFor["topics"];
}

export function buildReport(finished: FinishedDrill, options: DrillOptions): DrillReport {
  const { watch, workload, passedOver } = finished;
  const { doubts: _doubts, ...verdict } = finished.verdict;
  const { program, expect, overrides = {} } = options;
  const { drill } = workload;
  const { topic } = workload.loads[0]!;
  const problems = problemsOf(finished, options);
  const { expectations, enforced } = expectationsOf(finished, options);
  const areMet = !enforced || expectations.every(({ met }) => met);
  // The user's producer must lose nothing, unless --expect allows a loss.
  const hasProgramLost = program !== undefined && expect?.lost === undefined && verdict.ledger.lost > 0;
  return {
    drill: drill.name,
    passed: areMet && !hasProgramLost && problems.length === 0,
    rules: describeRules(topic.settings),
    holdsFor: holdsFor(finished, options),
    about: drill.about,
    lesson: drill.lesson,
    topic: topic.name,
    producer: program ? "command" : "drill",
    overrides,
    problems,
    passedOver,
    ...verdict,
    remedies: [],
    remedySearch: searchBeforeAnyReplay(finished, options),
    expectations,
    enforced,
    timeline: timelineOf(finished),
    tookMs: Math.round(watch.cluster.env.clock.now() - watch.startedAt),
  };
}

function problemsOf({ watch, workload, verdict, problems }: FinishedDrill, { program }: DrillOptions): string[] {
  const { ledger, lostRuns, doubts } = verdict;
  const all = [
    ...watch.unplannedExits(),
    ...workload.loads.flatMap(({ problem }) => problem ?? []),
    ...problems,
    ...doubts,
  ];
  const neverArrived = lostRuns.every(({ cause }) => cause.kind === "never-arrived");
  if (program && ledger.acked > 0 && ledger.lost === ledger.acked && neverArrived) {
    all.push("No line of the command is in the topic. It must write to KAFKA_TOPIC, and print only the values.");
  }
  return all;
}

/** The expectations that the report shows, and whether an unmet one fails the drill. */
function expectationsOf(
  { workload, verdict }: FinishedDrill,
  options: DrillOptions,
): Pick<DrillReport, "expectations" | "enforced"> {
  const { program, expect, isDemonstration } = options;
  const isAsWritten = runsAsWritten(options);
  const enforcesOwn = isAsWritten || !(program || isDemonstration);
  // A built-in drill under other settings still shows its own expectations, unless --expect gives others.
  const showsOwn = enforcesOwn || !(program ?? expect);
  const atTheEnd = mergeExpectations(showsOwn ? ownExpectations(workload.drill) : undefined, expect);
  const expectations = [...(showsOwn ? workload.expectations : []), ...checkExpectations(atTheEnd, verdict)];
  return { expectations, enforced: isAsWritten || expect !== undefined || (enforcesOwn && expectations.length > 0) };
}

function holdsFor({ watch, workload, durabilityAtStart }: FinishedDrill, { program }: DrillOptions): HoldsFor {
  const { drill, loads, producers } = workload;
  const own = durabilityAtStart.filter(({ topic }) => loads.some((load) => load.topic.name === topic));
  const internal = [OFFSETS_TOPIC, TRANSACTION_TOPIC].filter((name) => !own.some(({ topic }) => topic === name));
  const acks = program ? [] : [...new Set(producers.all.map((producer) => producer.acks))];
  const hasPrograms = (program ?? drill.apps) !== undefined;
  return { topics: [...own, ...durabilityOf(watch, internal)], acks, hasPrograms };
}

/** `findRemedies` replaces "not-run" with what it finds. The user's programs cannot be replayed in the simulator. */
function searchBeforeAnyReplay({ workload, verdict }: FinishedDrill, { program }: DrillOptions): RemedySearch {
  const isAppHarmed = Object.values(verdict.apps).some((app) => app.missed + app.handledTwice > 0);
  if (harmsIn(verdict.ledger).length === 0 && !isAppHarmed) return { outcome: "no-harm" };
  return { outcome: (program ?? workload.drill.apps) ? "not-replayable" : "not-run" };
}

/** Leaves out the notes about the topics of other drills, which share the cluster under `runTogether`. */
function timelineOf({ watch, verdict }: FinishedDrill): TimelineEntry[] {
  return watch.events
    .filter((event) => event.kind !== "note" || event.topic === undefined || Object.hasOwn(verdict.topics, event.topic))
    .flatMap((event) => toTimelineEntry(event, watch.startedAt) ?? [])
    .sort((a, b) => a.atMs - b.atMs);
}

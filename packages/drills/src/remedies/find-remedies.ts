// A remedy is an experiment: the drill's own steps, replayed in the simulator under other settings.
import type { LedgerCounts } from "@tidemark/ledger";
import type { Settings } from "@tidemark/metadata";
import type { Drill, Step } from "../language/schema.ts";
import { allPartitionsOf, brokerCount, producerNames, topicsOf, transactionalProducers } from "../language/settings.ts";
import { harmsIn, type DrillReport, type Harm, type Remedy, type RemedySearch } from "../report/report.ts";
import { withSettings } from "../settings/with-settings.ts";
import { againstSkipping, saferSettings } from "./changes.ts";

// The search is bounded by its replays and not by the clock, so that one seed gives one report on any machine. A long
// replay counts for more than a short one, so these limits are in the units of `costOf`. They are for the whole search,
// for checking one change, and for one replay.
const SEARCH_COST = 3200;
const CHECK_COST = 600;
const MAX_REPLAY_COST = 4000;
/** Even a long drill gets this many replays. */
const MIN_REPLAYS = 14;
const [MIN_TIMINGS, MAX_TIMINGS] = [2, 12];

/**
 * Runs a drill in the simulator, as `drill --simulate` would. Timing 0 uses the seed of the original run. Every other
 * timing has a seed of its own, and the odd ones also pause between the steps, as real processes do.
 */
export type Replay = (drill: Drill, timing: number) => Promise<DrillReport>;

interface SearchOptions {
  readonly replay: Replay;
  readonly onProgress?: (replays: number, shareSpent: number) => void;
}

/** What the search needs to know of the run that did the harm. */
export type HarmDone = Pick<DrillReport, "ledger" | "tookMs" | "remedies" | "remedySearch">;

/** Estimates how many milliseconds one core needs for a replay. */
function costOf(drill: Drill, { tookMs, ledger }: HarmDone): number {
  const width = (brokerCount(drill) / 3) * (1 + allPartitionsOf(drill).length / 20);
  return 10 + (tookMs / 800) * width + ledger.sent / 100;
}

const timingsFor = (cost: number): number =>
  Math.max(MIN_TIMINGS, Math.min(MAX_TIMINGS, Math.floor(CHECK_COST / cost)));

class Search {
  replays = 0;
  private spent = 0;
  readonly remedies: Remedy[] = [];
  readonly tried = new Set<string>();
  private readonly reports = new Map<string, DrillReport>();
  private timings: number[] = [];

  constructor(
    private readonly drill: Drill,
    private readonly budget: number,
    private readonly options: SearchOptions,
  ) {}

  /** Returns the ledger of a replay that shows the harm with nothing changed, if any does. */
  async reproduce(harm: Harm, timings: number): Promise<LedgerCounts | undefined> {
    this.timings = Array.from({ length: timings }, (_, timing) => timing);
    for (const timing of this.timings) {
      const { problems, ledger } = await this.run({}, timing);
      if (problems.length > 0 || !ledger[harm]) continue;
      // Try this timing first from now on. Most changes do not help, and a timing that shows the harm rules them out
      // soonest.
      this.timings = [timing, ...this.timings.filter((other) => other !== timing)];
      return ledger;
    }
    return undefined;
  }

  /**
   * Tries each set of changes, and returns false if the replays run out first. A set that contains a known remedy is
   * skipped, so each remedy needs all of its changes. If `removes` is empty, a set only has to make the group skip
   * fewer records.
   */
  async tryAll(sets: readonly Settings[], removes: readonly Harm[]): Promise<boolean> {
    for (const set of sets) {
      if (this.remedies.some((found) => Object.keys(found.set).every((name) => name in set))) continue;
      if (this.spent >= this.budget) return false;
      const timings = await this.timingsPassed(set, removes);
      this.tried.add(JSON.stringify(set));
      if (timings === 0) continue;
      const { ledger, passedOver } = await this.run(set, 0);
      const lessens = removes.length === 0 && { skippedBefore: (await this.run({}, 0)).ledger.skipped };
      this.remedies.push({ set, removes, ...lessens, timings, ledger, passedOver });
    }
    return true;
  }

  /** Returns under how many timings the change helped, or zero if it failed under any. */
  private async timingsPassed(set: Settings, removes: readonly Harm[]): Promise<number> {
    let passed = 0;
    for (const timing of this.timings) {
      const report = await this.run(set, timing);
      if (report.problems.length > 0) return 0;
      if (removes.length === 0 && report.ledger.skipped! >= (await this.run({}, timing)).ledger.skipped!) return 0;
      for (const harm of harmsIn(report.ledger)) {
        if (removes.includes(harm) || report.ledger[harm]! > (await this.run({}, timing)).ledger[harm]!) return 0;
      }
      if (++passed >= timingsFor(costOf(this.drill, report))) break;
    }
    // Settings that refuse every write lose nothing either, so check that a healthy cluster still takes writes.
    const topics = topicsOf(this.drill);
    const writes = producerNames(this.drill).flatMap((producer): Step[] => {
      const own = topics.map(({ name: topic }) => ({ produce: { count: 1, key: "k", topic, producer } }));
      return transactionalProducers(this.drill).includes(producer)
        ? [{ begin: producer }, ...own, { commit: producer }]
        : own;
    });
    const { acked, sent } = (await this.run(set, 0, writes)).ledger;
    return acked === sent && acked > 0 ? passed : 0;
  }

  private async run(set: Settings, timing: number, otherSteps?: Drill["steps"]): Promise<DrillReport> {
    const key = JSON.stringify([set, timing, otherSteps]);
    if (!this.reports.has(key)) {
      const drill = { ...withSettings(this.drill, set), steps: otherSteps ?? this.drill.steps };
      const report = await this.options.replay(drill, timing);
      this.reports.set(key, report);
      this.spent += costOf(drill, report);
      this.replays++;
      this.options.onProgress?.(this.replays, Math.min(1, this.spent / this.budget));
    }
    return this.reports.get(key)!;
  }
}

/**
 * If a drill did harm, this finds the smallest changes of settings under which the same steps do none, and adds them to
 * the report. `drill` must contain the settings that it ran under.
 */
export async function findRemedies<Report extends HarmDone>(
  drill: Drill,
  report: Report,
  options: SearchOptions,
): Promise<Report> {
  const harms = harmsIn(report.ledger);
  const ending = (remedySearch: RemedySearch, remedies: Remedy[] = []): Report => ({
    ...report,
    remedies,
    remedySearch,
  });
  if (harms.length === 0 || report.remedySearch.outcome === "not-replayable") return report;
  const cost = costOf(drill, report);
  if (cost > MAX_REPLAY_COST) return ending({ outcome: "too-large" });

  const search = new Search(drill, Math.max(SEARCH_COST, MIN_REPLAYS * cost), options);
  const baseline = await search.reproduce(harms[0]!, timingsFor(cost));
  if (baseline === undefined) return ending({ outcome: "not-reproduced", replays: search.replays });
  const sets = saferSettings(drill, harms.includes("skipped"));
  const shown = harms.filter((harm) => baseline[harm]);
  let isComplete = await search.tryAll(sets, shown);
  // If nothing removes every harm, something may still remove the worst.
  if (search.remedies.length === 0 && shown.length > 1) isComplete = await search.tryAll(sets, shown.slice(0, 1));
  // No setting brings back records that a step has deleted, but a setting may still make the group skip fewer.
  if (search.remedies.length === 0 && shown.includes("skipped")) {
    isComplete = (await search.tryAll(againstSkipping(drill), [])) && isComplete;
  }
  const { remedies, replays, tried } = search;
  const outcome = remedies.length > 0 ? "found" : "none-helps";
  return ending({ outcome, replays, tried: tried.size, isComplete, baseline }, remedies);
}

import { dealRacks, type ActionName } from "@tidemark/cluster";
import {
  assignmentsOf,
  splitStep,
  checkDrill,
  clusterSpecOf,
  DrillStoppedError,
  resolveSettings,
} from "@tidemark/drills";
import type { Drill, DrillHooks, DrillReport, Harm, HoldsFor, Step } from "@tidemark/drills";
import { resolveConfig, serverConfigs, type Settings } from "@tidemark/metadata";
import { BadInputError } from "@tidemark/runtime";
import { counted } from "@tidemark/wording";
import { Dice } from "../dice.ts";
import { replayDrill } from "../replay.ts";
import { mostDown } from "./down-count.ts";
import { inOrder } from "./in-order.ts";
import { randomSchedule, singleFaults, type ScheduleSpace } from "./schedule.ts";
import { shrink } from "./shrink.ts";

/** While a schedule is being shortened, it must do the same harm under this many other timings. */
const RERUNS = 2;
/** The shortest schedule must do the same harm under this many other timings, or it is given up. */
const FINAL_RERUNS = 8;
const MAX_UNJUDGED_KEPT = 100;

/** A loss is a record lost or doubled. An outage is a write that is refused after the cluster has had time to react. */
export type Goal = "loss" | "outage";
type Sought = Harm | "outage";

export interface SimulatedRun {
  readonly drill: Drill;
  readonly seed: number;
  /** Whether to put a pause of random length before each step. */
  readonly pauses: boolean;
}

/** Where the search's drills run. */
export interface Runner {
  /** How many drills can run at once. */
  readonly jobs: number;
  /** Rejects with a `DrillStoppedError` once the time is up. */
  run(run: SimulatedRun): Promise<DrillReport>;
}

export interface ExploreOptions {
  readonly goal?: Goal;
  /** The names of racks, which are dealt to the brokers in turn. */
  readonly racks?: readonly string[];
  /** How many brokers may be down at once. If there are racks, it counts racks. */
  readonly maxDown?: number;
  /** The settings from `--set`. */
  readonly settings: Settings;
  /** The settings from `--config`. */
  readonly file?: Settings | undefined;
  /** Is called before the search begins, with notes for the user on how those two sets of settings were applied. */
  readonly onNotes?: (notes: readonly string[]) => void;
  readonly faults: readonly ActionName[];
  readonly seed: number;
  /** Once this returns true, the search ends with the shortest drill that it has found. */
  readonly isTimeUp: () => boolean;
  /** By default the drills run in this thread. */
  readonly runner?: Runner;
  readonly onProgress?: (progress: { schedules: number; shrinking: boolean }) => void;
}

export interface FoundDrill {
  readonly harm: Sought;
  readonly drill: Drill;
  readonly report: DrillReport;
  /** False if the time ran out while the drill was being shortened or confirmed. */
  readonly shrunk: boolean;
}

export interface UnjudgedSchedule {
  /** The schedule's place in the search, from 1. */
  readonly schedule: number;
  readonly steps: readonly Step[];
  readonly problems: readonly string[];
}

export interface Exploration {
  readonly rules: string;
  readonly holdsFor: HoldsFor;
  readonly schedules: number;
  readonly simulatedMs: number;
  /** How many schedules did harm only with the right timing. The search passes over them, to find a reliable one. */
  readonly racy: number;
  /** How many schedules could not be run to their end, or could not be judged. */
  readonly unjudged: number;
  /** The first 100 of the unjudged schedules. */
  readonly unjudgedSchedules: readonly UnjudgedSchedule[];
  readonly finding?: FoundDrill;
}

/** Searches fault schedules for one that loses or doubles a record, or stops writes, under these settings. */
export async function explore(options: ExploreOptions): Promise<Exploration> {
  return new Explorer(options).search();
}

class Explorer {
  private readonly base: Drill;
  private readonly space: ScheduleSpace;
  private readonly tally = { schedules: 0, simulatedMs: 0, racy: 0, unjudged: 0 };
  /** The steps that follow every schedule. Shrinking never removes them. */
  private readonly ending: readonly Step[];
  private readonly signal: { readonly aborted: boolean };
  private readonly runner: Runner;
  private best: FoundDrill | undefined;

  constructor(private readonly options: ExploreOptions) {
    const signal = (this.signal = {
      get aborted(): boolean {
        return options.isTimeUp();
      },
    });
    this.runner = options.runner ?? {
      jobs: 1,
      run: ({ drill, seed, pauses }) => replayDrill(drill, seed, { pauses, signal }),
    };
    const given = { file: options.file, set: options.settings };
    const { drill, notes } = resolveSettings({ name: "explored", steps: [{ produce: 1 }] }, given, "explore");
    options.onNotes?.(notes);
    const factor = Number(drill.cluster?.["default.replication.factor"] ?? 3);
    const { racks: names = [], maxDown = Infinity, faults, goal } = options;
    const brokers = Math.max(factor, names.length);
    const racks = dealRacks(names, brokers);
    const layout = { brokers, ...(names.length > 0 && { racks }) };
    const replicas = assignmentsOf({ ...layout, topic: { replicationFactor: factor } })[0]!;
    this.base = checkDrill({ ...drill, ...layout, topic: { replicas, ...drill.topic } });
    const config = resolveConfig(serverConfigs, clusterSpecOf(this.base).settings);
    const settleMs = Math.max(config["broker.session.timeout.ms"], 1.5 * config["replica.lag.time.max.ms"]) + 1000;
    this.space = { brokers: replicas, racks, faults, maxDown, settleMs: Math.ceil(settleMs) };
    this.ending = goal === "outage" ? [{ wait: this.space.settleMs }, { produce: 1 }] : [];
  }

  async search(): Promise<Exploration> {
    const sought: Sought[] = this.options.goal === "outage" ? ["outage"] : ["lost", "duplicated"];
    const { rules, holdsFor } = await this.checkAcceptsWrites();
    const unjudgedSchedules: UnjudgedSchedule[] = [];
    // Schedules differ in length, so start more than there are threads. Otherwise a long one would leave threads idle.
    const reports = inOrder(this.schedules(), 3 * this.runner.jobs - 2, (steps) =>
      this.run([...steps, ...this.ending], 0),
    );
    try {
      for await (const [steps, report] of reports) {
        this.tally.schedules++;
        this.tally.simulatedMs += report.tookMs;
        this.options.onProgress?.({ schedules: this.tally.schedules, shrinking: false });
        if (report.problems.length > 0 && ++this.tally.unjudged <= MAX_UNJUDGED_KEPT) {
          const { problems } = report;
          unjudgedSchedules.push({ schedule: this.tally.schedules, steps: [...steps, ...this.ending], problems });
        }
        const harm = sought.find((one) => shows(report, one));
        if (harm !== undefined && !(await this.shortenAndConfirm(steps, harm))) this.tally.racy++;
        if (this.best?.shrunk) break;
      }
    } catch (error) {
      if (!(error instanceof DrillStoppedError)) throw error;
    }
    return { rules, holdsFor, ...this.tally, unjudgedSchedules, finding: this.best };
  }

  private *schedules(): Generator<Step[], never> {
    const dice = new Dice(this.options.seed);
    const isOutage = this.options.goal === "outage";
    if (isOutage) yield* singleFaults(this.space);
    // Only the write at the end can show an outage. A write during a failover may be refused only briefly.
    for (;;) yield randomSchedule(dice, this.space).filter((step) => !isOutage || splitStep(step)[0] !== "produce");
  }

  /** A cluster that accepts no write can lose none, and the search must not make it look safe. */
  private async checkAcceptsWrites(): Promise<DrillReport> {
    const report = await replayDrill(this.base, this.options.seed);
    const { ledger } = report;
    if (ledger.acked > 0) return report;
    const errors = Object.keys(ledger.errors).join(", ") || "no answer";
    const hint = ledger.errors["NOT_ENOUGH_REPLICAS"]
      ? "Lower min.insync.replicas, or raise default.replication.factor."
      : "Change the settings so that it does.";
    const cluster = `a healthy cluster with ${counted(this.space.brokers.length, "replica")}`;
    throw new BadInputError(
      `Under these settings ${cluster} accepts no write (${errors}), so there is nothing to search for. ${hint}`,
    );
  }

  /** Shortens a harmful schedule and keeps it in `best`. Returns false if its harm depends on timing. */
  private async shortenAndConfirm(found: readonly Step[], harm: Sought): Promise<boolean> {
    // Taking out a repair can leave more brokers down than `maxDown` allows.
    const stillShows = async (steps: readonly Step[]): Promise<boolean> =>
      mostDown(steps, this.space.racks) <= this.space.maxDown &&
      this.showsReliably([...steps, ...this.ending], harm, RERUNS);
    if (!(await stillShows(found))) return false;
    const short = [...(await shrink(found, stillShows)), ...this.ending];
    for (const steps of [await this.withConditions(short), short]) {
      if (!(await this.showsReliably(steps, harm, FINAL_RERUNS))) continue;
      this.best = { ...this.best!, shrunk: true };
      return true;
    }
    this.best = undefined;
    return false;
  }

  /** Whether the steps do the harm in a first run and in every rerun. If so, they become the best drill so far. */
  private async showsReliably(steps: readonly Step[], harm: Sought, reruns: number): Promise<boolean> {
    this.options.onProgress?.({ schedules: this.tally.schedules, shrinking: true });
    const reports: DrillReport[] = [];
    const timings = Array.from({ length: 1 + reruns }).keys();
    for await (const [, report] of inOrder(timings, this.runner.jobs, (timing) => this.run(steps, timing))) {
      this.tally.simulatedMs += report.tookMs;
      if (!shows(report, harm)) return false;
      reports.push(report);
    }
    const about = `Found by tidemark explore: ${harm === "outage" ? "under these settings, this stops writes" : `these settings let an acknowledged record be ${harm}`}.`;
    const { name, brokers, racks = {}, cluster = {}, topic, producer = {} } = this.base;
    const given = Object.entries({ racks, cluster, topic, producer }).filter(
      ([, part]) => Object.keys(part!).length > 0,
    );
    const drill = {
      name,
      about,
      brokers,
      ...Object.fromEntries(given),
      steps,
      expect: { [countOf(harm)]: { min: 1 } },
    };
    this.best = { harm, drill, report: reports[0]!, shrunk: false };
    return true;
  }

  /** Replaces each `wait` that changed the leader or the ISR with an `until` for the new state. */
  private async withConditions(steps: readonly Step[]): Promise<Step[]> {
    const rewritten = [...steps];
    const look = async ({ cluster, topic }: Parameters<NonNullable<DrillHooks["afterStep"]>>[0]): Promise<Step> => {
      const { leader, isr } = (await cluster.metadata())!.partition(topic, 0)!;
      return { until: { leader: leader < 0 ? "none" : leader, isr: [...isr] } };
    };
    let before = "";
    await replayDrill({ ...this.base, steps }, this.options.seed, {
      signal: this.signal,
      beforeStep: async (context) => void (before = JSON.stringify(await look(context))),
      async afterStep(context) {
        const after = await look(context);
        const isWait = typeof context.step === "object" && "wait" in context.step;
        if (isWait && JSON.stringify(after) !== before) rewritten[context.index] = after;
      },
    });
    return rewritten;
  }

  private run(steps: readonly Step[], timing: number): Promise<DrillReport> {
    return this.runner.run({
      drill: { ...this.base, steps },
      seed: this.options.seed + timing,
      pauses: timing > 0,
    });
  }
}

const countOf = (harm: Sought): Harm | "refused" => (harm === "outage" ? "refused" : harm);
const shows = (report: DrillReport, harm: Sought): boolean =>
  report.problems.length === 0 && Boolean(report.ledger[countOf(harm)]);

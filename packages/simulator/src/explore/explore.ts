import { checkDrill, clusterSpecOf, DrillStoppedError, runDrill, withSettings } from "@tidemark/lab/drills";
import type { Drill, DrillHooks, DrillReport, Step } from "@tidemark/lab/drills";
import { resolveConfig, serverConfigs, type Settings } from "@tidemark/protocol";
import { sleep } from "@tidemark/runtime";
import { Dice } from "../dice.ts";
import { simulate } from "../simulate.ts";
import { randomSchedule, type Fault, type ScheduleSpace } from "./schedule.ts";
import { shrink } from "./shrink.ts";

// A story is kept only if it ends the same way under other seeds and with a dawdling runner. One that hangs on a race
// would not show on real processes.
const RETELLINGS = 2;
const FINAL_RETELLINGS = 8;
const DAWDLE_MS = 300;
const SLOW_START_MS = 1500;

export interface ExploreOptions {
  readonly settings: Settings;
  readonly faults: readonly Fault[];
  readonly seed: number;
  /** Once it is true, the search ends with the best that it has. */
  readonly isTimeUp: () => boolean;
  readonly onProgress?: (progress: { schedules: number; shrinking: boolean }) => void;
}

export type Harm = "lost" | "duplicated";

export interface Finding {
  readonly harm: Harm;
  readonly drill: Drill;
  readonly report: DrillReport;
  /** False if time ran out before it was as short as it gets. */
  readonly shrunk: boolean;
}

export interface Exploration {
  readonly schedules: number;
  readonly simulatedMs: number;
  /** Schedules that did harm only with the right timing, and were passed over in the hope of a sure one. */
  readonly racy: number;
  readonly finding?: Finding;
}

/** Searches fault schedules for one that loses or doubles a record under these settings. */
export function explore(options: ExploreOptions): Promise<Exploration> {
  return new Explorer(options).search();
}

class Explorer {
  private readonly base: Drill;
  private readonly space: ScheduleSpace;
  private readonly tally = { schedules: 0, simulatedMs: 0, racy: 0 };
  private best: Finding | undefined;

  constructor(private readonly options: ExploreOptions) {
    const factor = Number(options.settings["default.replication.factor"] ?? 3);
    const replicas = Array.from({ length: factor }, (_, index) => index + 1);
    const blank = { name: "explored", brokers: factor, topic: { replicas }, steps: [{ produce: 1 }] };
    this.base = withSettings(blank, options.settings);
    checkDrill(this.base);
    const config = resolveConfig(serverConfigs, clusterSpecOf(this.base).settings, options.settings);
    const settleMs = Math.max(config["broker.session.timeout.ms"], 1.5 * config["replica.lag.time.max.ms"]) + 1000;
    this.space = { brokers: replicas, faults: options.faults, settleMs: Math.ceil(settleMs) };
  }

  async search(): Promise<Exploration> {
    const dice = new Dice(this.options.seed);
    try {
      while (!this.best?.shrunk) {
        const steps = randomSchedule(dice, this.space);
        const report = await this.run(steps, 0);
        this.tally.schedules++;
        this.options.onProgress?.({ schedules: this.tally.schedules, shrinking: false });
        const harm = (["lost", "duplicated"] as const).find((one) => shows(report, one));
        if (harm !== undefined && !(await this.pursue(steps, harm))) this.tally.racy++;
      }
    } catch (error) {
      if (!(error instanceof DrillStoppedError)) throw error;
    }
    return { ...this.tally, finding: this.best };
  }

  private async pursue(found: readonly Step[], harm: Harm): Promise<boolean> {
    if (!(await this.holds(found, harm, RETELLINGS))) return false;
    const short = await shrink(found, (steps) => this.holds(steps, harm, RETELLINGS));
    for (const steps of [await this.withConditions(short), short]) {
      if (!(await this.holds(steps, harm, FINAL_RETELLINGS))) continue;
      this.best = { ...this.best!, shrunk: true };
      return true;
    }
    this.best = undefined;
    return false;
  }

  private async holds(steps: readonly Step[], harm: Harm, retellings: number): Promise<boolean> {
    this.options.onProgress?.({ schedules: this.tally.schedules, shrinking: true });
    const report = await this.run(steps, 0);
    if (!shows(report, harm)) return false;
    for (let retelling = 1; retelling <= retellings; retelling++) {
      if (!shows(await this.run(steps, retelling), harm)) return false;
    }
    const about = `Found by tidemark explore: these settings let an acknowledged record be ${harm}.`;
    const { name, brokers, cluster, topic, producer } = this.base;
    const given = Object.entries({ cluster, topic, producer }).filter(([, part]) => Object.keys(part!).length > 0);
    const drill = { name, about, brokers, ...Object.fromEntries(given), steps, expect: { [harm]: { min: 1 } } };
    this.best = { harm, drill, report, shrunk: false };
    return true;
  }

  /** Puts in place of each blind wait the state that it led to. */
  private async withConditions(steps: readonly Step[]): Promise<Step[]> {
    const told = [...steps];
    const look = async ({ cluster, topic }: Parameters<NonNullable<DrillHooks["afterStep"]>>[0]): Promise<Step> => {
      const { leader, isr } = (await cluster.metadata())!.partition(topic, 0)!;
      return { until: { leader: leader < 0 ? "none" : leader, isr: [...isr] } };
    };
    let before = "";
    await this.run(steps, 0, {
      beforeStep: async (context) => void (before = JSON.stringify(await look(context))),
      async afterStep(context) {
        const after = await look(context);
        const isWait = typeof context.step === "object" && "wait" in context.step;
        if (isWait && JSON.stringify(after) !== before) told[context.index] = after;
      },
    });
    return told;
  }

  private async run(steps: readonly Step[], retelling: number, hooks: DrillHooks = {}): Promise<DrillReport> {
    const { isTimeUp, seed } = this.options;
    const signal = {
      get aborted(): boolean {
        return isTimeUp();
      },
    };
    const report = await simulate(
      seed + retelling,
      ({ startCluster, env, dice }) => {
        const dawdle: DrillHooks["beforeStep"] = ({ step }) =>
          sleep(env.clock, dice.anyScale(1, typeof step === "object" && "start" in step ? SLOW_START_MS : DAWDLE_MS));
        return runDrill(
          startCluster,
          { ...this.base, steps },
          { signal, ...(retelling > 0 && { beforeStep: dawdle }), ...hooks },
        );
      },
      { limitMs: Infinity },
    );
    this.tally.simulatedMs += report.tookMs;
    return report;
  }
}

const shows = (report: DrillReport, harm: Harm): boolean => report.problems.length === 0 && report.ledger[harm] > 0;

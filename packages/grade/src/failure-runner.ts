// Runs failures, several to a drill, and gives each a report of its own.
import pLimit from "p-limit";
import { checkExpectations, DrillStoppedError, ownExpectations } from "@tidemark/drills";
import type { App, Drill, DrillOptions, DrillReport, Expectation } from "@tidemark/drills";
import { nameOf, type Failure } from "./failures.ts";
import { chainOf, splitIntoDrills, type FailureChain } from "./grade-drills.ts";
import { expecting, type Guarantee } from "./guarantee.ts";
import type { ServiceProfile } from "./service-profile.ts";
import type { Service } from "./service.ts";

/**
 * The report of one failure. The app's counts, the timeline and the problems cover only that failure's steps and
 * records. The cluster's ledger covers the whole drill.
 */
export interface GradedDrill extends DrillReport {
  /** True if the fault hit its target, and every record was judged afterwards. */
  readonly tried: boolean;
  /** The drill that the failure was part of, and the range of the failure's steps in that drill. */
  readonly ranIn: { readonly drill: string; readonly steps: readonly [from: number, to: number] };
}

export interface FailureResult {
  readonly failure: Failure;
  readonly report: GradedDrill;
}

export interface RunnerOptions {
  readonly expected: Guarantee;
  /** How many drills run at once. */
  readonly jobs: number;
  /** Runs one drill on real processes. A wait that times out must be reported as a problem, and not passed over. */
  run(drill: Drill, options: DrillOptions): Promise<DrillReport>;
  /**
   * This is called as a failure begins, and with `outcome` as it ends. The counts are final only when its drill ends.
   */
  onProgress?(failure: string, outcome?: Pick<GradedDrill, "apps" | "tried" | "problems">): void;
}

/** When to leave the remaining failures out. */
interface StopRules {
  /** Stop at the first harm that breaks the expected guarantee. */
  readonly failFast?: boolean | undefined;
  readonly isTimeUp?: () => boolean;
}

export const breaksGuarantee = ({ tried, passed }: GradedDrill): boolean => tried && !passed;

/** Runs a drill that tries no failure. */
export async function runAlone(drill: Drill, options: RunnerOptions, hooks: DrillOptions = {}): Promise<GradedDrill> {
  options.onProgress?.(drill.name);
  const ran = await options.run(drill, hooks);
  const ranIn = { drill: drill.name, steps: [0, drill.steps.length] } as const;
  const report = { ...ran, tried: ran.problems.length === 0, ranIn };
  options.onProgress?.(drill.name, report);
  return report;
}

/**
 * One run of a drill that tries several failures. It notes when each begins, to give each its own records and events.
 */
class ChainRun {
  private readonly beganAt: number[] = [];
  private app: App | undefined;
  private startedAt = 0;
  /** How many of the failures have run to their last step. */
  private ended = 0;
  private hasSeenHarm = false;

  constructor(
    private readonly chain: FailureChain,
    private readonly options: RunnerOptions,
  ) {}

  /** Returns a result for each failure that the drill reached. */
  async run({ failFast, isTimeUp }: StopRules, signal: DrillOptions["signal"]): Promise<FailureResult[]> {
    const { chain, options, beganAt } = this;
    const { drill, failures, starts } = chain;
    const name = (): string => nameOf(failures[this.ended]!);
    options.onProgress?.(name());
    const whole = await options.run(drill, {
      signal,
      onStart: ({ startedAt }) => void (this.startedAt = startedAt),
      hasSeenEnough: () =>
        this.ended > 0 && this.ended === beganAt.length && ((failFast && this.hasSeenHarm) || isTimeUp?.() === true),
      beforeStep: ({ index, apps, cluster }) => {
        this.app = apps[0];
        if (!starts.includes(index)) return;
        if (beganAt.push(cluster.env.clock.now()) > 1) options.onProgress?.(name());
      },
      afterStep: ({ index }) => {
        if (index + 1 !== this.endOf(this.ended) || this.app!.problem) return;
        const apps = this.appsOf(this.ended);
        this.hasSeenHarm ||= this.expectationsOf({ apps }).some(({ met }) => !met);
        options.onProgress?.(name(), { apps, tried: true, problems: [] });
        this.ended++;
      },
    });
    return failures.slice(0, Math.max(1, beganAt.length)).map((failure, index) => {
      const report = this.partOf(whole, index);
      if (!report.tried) options.onProgress?.(report.drill, report);
      return { failure, report };
    });
  }

  private endOf(index: number): number {
    return this.chain.starts[index + 1] ?? this.chain.drill.steps.length;
  }

  /** The times between which a failure ran. The first failure also gets the records that were sent before it. */
  private timesOf(index: number): [from: number, to: number] {
    return [index === 0 ? 0 : this.beganAt[index]!, this.beganAt[index + 1] ?? Infinity];
  }

  private appsOf(index: number): DrillReport["apps"] {
    return { [this.app!.name]: this.app!.report(...this.timesOf(index)) };
  }

  private expectationsOf(report: Pick<DrillReport, "apps">): Expectation[] {
    return checkExpectations(ownExpectations(this.chain.drill), report);
  }

  private partOf(whole: DrillReport, index: number): GradedDrill {
    const apps = this.app ? this.appsOf(index) : whole.apps;
    const { missed, unjudged } = Object.values(apps)[0]!;
    // A problem in a later failure does not spoil this one's result, unless this one has missed or unjudged records.
    // Those can be judged only at the end of the drill.
    const isDone = index + 1 < this.beganAt.length && missed + unjudged === 0;
    const problems = isDone ? [] : whole.problems;
    const expectations = this.expectationsOf({ apps });
    const steps = [index === 0 ? 0 : this.chain.starts[index]!, this.endOf(index)] as const;
    const [fromMs, toMs] = this.timesOf(index).map((time) => Math.max(0, time - this.startedAt)) as [number, number];
    return {
      ...whole,
      drill: nameOf(this.chain.failures[index]!),
      about: this.chain.abouts[index],
      apps,
      problems,
      expectations,
      tried: problems.length === 0,
      passed: problems.length === 0 && expectations.every(({ met }) => met),
      passedOver: whole.passedOver.filter(({ step }) => step > steps[0] && step <= steps[1]),
      timeline: whole.timeline.filter(({ atMs }) => atMs >= fromMs && atMs < toMs),
      tookMs: Math.round(Math.min(toMs, whole.tookMs) - fromMs),
      ranIn: { drill: whole.drill, steps },
    };
  }
}

/** Tries failures on one service. */
export class FailureRunner {
  constructor(
    private readonly service: Service,
    private readonly profile: ServiceProfile,
    readonly options: RunnerOptions,
  ) {}

  /** The drill that tries one failure alone. */
  drillOf(failure: Failure): Drill {
    return this.chainOf([failure]).drill;
  }

  /**
   * Tries the failures. The result lacks those that `stopRules` cut off, and those that were still to come when a
   * failure could not be tried even at the second attempt.
   */
  async run(failures: readonly Failure[], stopRules: StopRules = {}): Promise<FailureResult[]> {
    const { jobs } = this.options;
    const done = new Map<Failure, FailureResult>();
    const keep = (results: readonly FailureResult[]): void =>
      results.forEach((result) => done.set(result.failure, result));
    const isOver = (): boolean =>
      stopRules.failFast === true && [...done.values()].some(({ report }) => breaksGuarantee(report));
    keep(await this.runLists(splitIntoDrills(failures, this.profile, jobs), stopRules));
    // Copies of a service that run side by side may want the same port, or more than the machine has. So the failures
    // that were not tried get a second attempt, one drill at a time.
    const isOpen = (failure: Failure): boolean => !(done.get(failure)?.report.tried ?? stopRules.isTimeUp?.());
    for (let open = failures.filter(isOpen); open.length > 0 && !isOver(); open = failures.filter(isOpen)) {
      const results = await this.runLists([splitIntoDrills(open, this.profile, 1)[0]!], {
        failFast: stopRules.failFast,
      });
      keep(results);
      if (results.some(({ report }) => !report.tried)) break;
    }
    return failures.flatMap((failure) => done.get(failure) ?? []);
  }

  /** Runs each list as one drill, once. */
  async runLists(lists: readonly (readonly Failure[])[], stopRules: StopRules = {}): Promise<FailureResult[]> {
    const signal = { aborted: false };
    const runList = async (failures: readonly Failure[]): Promise<FailureResult[]> => {
      if (signal.aborted || stopRules.isTimeUp?.()) return [];
      try {
        const results = await new ChainRun(this.chainOf(failures), this.options).run(stopRules, signal);
        signal.aborted ||= stopRules.failFast === true && results.some(({ report }) => breaksGuarantee(report));
        return results;
      } catch (error) {
        if (error instanceof DrillStoppedError) return [];
        signal.aborted = true;
        throw error;
      }
    };
    return (await pLimit(this.options.jobs).map(lists, runList)).flat();
  }

  private chainOf(failures: readonly Failure[]): FailureChain {
    const chain = chainOf(this.service, this.profile, failures);
    return { ...chain, drill: expecting(chain.drill, this.options.expected) };
  }
}

import { PRINTED_LINES, type Drill } from "@tidemark/drills";
import { counted } from "@tidemark/metadata";
import { allFailures, chosenFailures, defaultFailures, isFallback, nameOf, type Failure } from "./failures.ts";
import { faultlessDrill } from "./grade-drills.ts";
import { appOf, expecting, guaranteeOf, type Guarantee } from "./guarantee.ts";
import { habitsOf, problemWithoutFaults } from "./habits.ts";
import { cutDown, search } from "./search.ts";
import { serviceName, type Service } from "./service.ts";
import { breaks, Trials, type GradedDrill, type Trial, type TrialOptions } from "./trials.ts";

/** What `tidemark grade --json` prints. */
export interface Grade {
  /** Null if it would rest on a failure that was not tried. */
  readonly guarantee: Guarantee | null;
  readonly expected: Guarantee;
  readonly passed: boolean;
  /** Why there is no guarantee. */
  readonly problem?: string;
  /** The destinations, each of which was judged by itself. */
  readonly judged: readonly string[];
  /** The kinds of failure that could not be caused. */
  readonly notTried: readonly string[];
  /** The run without faults, and then each failure. */
  readonly drills: readonly GradedDrill[];
}

export interface GradeOptions extends TrialOptions {
  /** In place of the default set. */
  readonly only?: readonly Failure[] | undefined;
  readonly failFast?: boolean;
  /** Goes on past the default set. `begin` starts the clock, and returns a test of whether the time is up. */
  readonly further?: { readonly seed: number; begin(): () => boolean } | undefined;
  /** A stage of the grade begins, with this many failures if that is known. */
  onStage?(stage: "failures" | "search" | "cut-down", count?: number): void;
}

export interface GradeResult {
  readonly grade: Grade;
  /** After a search, the drill with the fewest parts that showed a harm again. Null if none did. */
  readonly shortest?: Drill | null;
}

async function runFaultless(service: Service, options: GradeOptions): Promise<GradedDrill> {
  const drill = expecting(faultlessDrill(service), options.expected);
  options.onProgress?.(drill.name);
  const ran = await options.run(drill, {});
  const ranIn = { drill: drill.name, steps: [0, drill.steps.length] } as const;
  const report = { ...ran, tried: ran.problems.length === 0, ranIn };
  options.onProgress?.(drill.name, report);
  return report;
}

function notTriedIn(service: Service, trials: readonly Trial[]): string[] {
  const fallbacks = trials.filter(({ failure }) => isFallback(failure));
  const landed = fallbacks.filter(({ report }) => report.passedOver.every(({ until }) => !until.touched));
  const unreached = [...new Set(fallbacks.map(({ failure }) => failure.topic))].filter(
    (topic) => !landed.some(({ failure }) => failure.topic === topic),
  );
  return [
    ...(service.prints ? ["a failed write of a printed line, which nothing can hold or refuse"] : []),
    ...unreached.map((topic) => `a failed write to ${topic}, to which refused outputs did not drive it`),
  ];
}

/** Finds which delivery guarantee a service keeps, under each failure in turn. */
export async function grade(service: Service, options: GradeOptions): Promise<GradeResult> {
  const { expected, only, failFast, further } = options;
  const faultless = await runFaultless(service, options);
  const flaw = faultless.tried ? problemWithoutFaults(appOf(faultless)) : "it does not work even when nothing fails.";
  if (flaw) {
    const [problem, drills] = [`${serviceName(service)} cannot be graded: ${flaw}`, [{ ...faultless, passed: false }]];
    return { grade: { guarantee: null, expected, passed: false, problem, judged: [], notTried: [], drills } };
  }

  const habits = habitsOf(service, appOf(faultless), faultless.passedOver.length > 0);
  const [trials, standard] = [new Trials(service, habits, options), defaultFailures(service, habits)];
  const wanted = only ? chosenFailures(only, service, habits) : standard;
  options.onStage?.("failures", wanted.length);
  const done = failFast && breaks(faultless) ? [] : await trials.run(wanted, { failFast });
  const isAmong = (failure: Failure, some: readonly Trial[]): boolean =>
    some.some((trial) => nameOf(trial.failure) === nameOf(failure));
  const harmed = (): Trial[] => done.filter(({ report }) => breaks(report));
  if (further && done.every(({ report }) => report.tried) && !(failFast && harmed().length > 0)) {
    options.onStage?.("search");
    const others = allFailures(service, habits).filter((failure) => !isAmong(failure, done));
    done.push(...(await search(trials, others, { seed: further.seed, isTimeUp: further.begin() })));
  }
  const harm = further && harmed().at(-1);
  if (harm) options.onStage?.("cut-down");
  const shortest = harm && (await cutDown(trials, harm));

  const drills = [faultless, ...done.map(({ report }) => report)];
  const tried = done.filter(({ report }) => report.tried);
  const untried = drills.filter((report) => !report.tried).map(({ drill }) => drill);
  const covered = standard.filter((failure) => isAmong(failure, tried)).length;
  const guarantee = guaranteeOf(
    drills.filter((report) => report.tried),
    untried.length === 0 && covered === standard.length,
  );
  const problem =
    untried.length > 0
      ? `No guarantee is given, since it would rest on ${untried.join(", ")}, which could not be tried.`
      : `No guarantee is given, since it would rest on ${counted(standard.length, "failure")}, and ${covered} of them ${covered === 1 ? "was" : "were"} tried.`;
  return {
    grade: {
      guarantee,
      expected,
      passed:
        !drills.some(breaks) &&
        (guarantee !== null || (wanted.every((one) => isAmong(one, tried)) && untried.length === 0)),
      ...(guarantee === null && { problem }),
      judged: [...habits.writes, ...(service.prints ? [PRINTED_LINES] : [])],
      notTried: notTriedIn(service, tried),
      drills,
    },
    ...(harm && { shortest: shortest ? trials.drillOf(shortest) : null }),
  };
}

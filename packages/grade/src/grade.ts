import { destinationsOf, type Drill } from "@tidemark/drills";
import { counted, wordList } from "@tidemark/wording";
import { allFailures, chosenFailures, defaultFailures, isFallback, nameOf, type Failure } from "./failures.ts";
import { faultlessDrill } from "./grade-drills.ts";
import { appOf, expecting, guaranteeOf, type Guarantee } from "./guarantee.ts";
import { habitsOf, problemWithoutFaults, type Habits } from "./habits.ts";
import { cutDown, search } from "./search.ts";
import { needsSecondRun, runAgain } from "./second-run.ts";
import { serviceName, storeNames, surroundingsOf, type Service } from "./service.ts";
import { breaks, runAlone, Trials, type GradedDrill, type Trial, type TrialOptions } from "./trials.ts";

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

function notTriedIn(service: Service, { bareStores, dependencies }: Habits, trials: readonly Trial[]): string[] {
  const fallbacks = trials.filter(({ failure }) => isFallback(failure));
  const landed = fallbacks.filter(({ report }) => report.passedOver.every(({ until }) => !until.touched));
  const unreached = [...new Set(fallbacks.map(({ failure }) => failure.on))].filter(
    (topic) => !landed.some(({ failure }) => failure.on === topic),
  );
  return [
    ...(service.prints ? ["a failed write of a printed line, which nothing can hold or refuse"] : []),
    ...bareStores.map((store) => `a failed write of ${store}, which no proxy of --depends carries`),
    ...dependencies
      .filter(({ showsTokens }) => !showsTokens)
      .map(({ name }) => `the refusal of one particular record by ${name}, in whose traffic no token can be read`),
    ...(service.ordered && service.outputs?.length
      ? [`the order of ${wordList(storeNames(service))}, which a listing does not show`]
      : []),
    ...unreached.map((topic) => `a failed write to ${topic}, to which refused outputs did not drive it`),
  ];
}

/** Finds which delivery guarantee a service keeps, under each failure in turn. */
export async function grade(service: Service, options: GradeOptions): Promise<GradeResult> {
  const { expected, only, failFast, further } = options;
  const faultless = await runAlone(expecting(faultlessDrill(service), expected), options);
  const flaw = faultless.tried ? problemWithoutFaults(appOf(faultless)) : "it does not work even when nothing fails.";
  const noGrade = (why: string, report: GradedDrill, ...earlier: GradedDrill[]): GradeResult => {
    const [problem, drills] = [
      `${serviceName(service)} cannot be graded: ${why}`,
      [...earlier, { ...report, passed: false }],
    ];
    return { grade: { guarantee: null, expected, passed: false, problem, judged: [], notTried: [], drills } };
  };
  if (flaw) return noGrade(flaw, faultless);

  const [shown, commitsByCount] = [appOf(faultless), faultless.passedOver.length > 0];
  const second = needsSecondRun(service)
    ? await runAgain(service, habitsOf(service, shown), shown.outputDelayMs, options)
    : undefined;
  if (second?.flaw) return noGrade(second.flaw, second.report, faultless);

  const habits = habitsOf(service, shown, commitsByCount, second?.routes);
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
      judged: destinationsOf({
        ...surroundingsOf(service),
        writes: [...habits.writes],
        prints: service.prints ?? false,
      }),
      notTried: notTriedIn(service, habits, tried),
      drills,
    },
    ...(harm && { shortest: shortest ? trials.drillOf(shortest) : null }),
  };
}

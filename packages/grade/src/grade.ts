import { destinationsOf, type Drill } from "@tidemark/drills";
import { counted, wordList } from "@tidemark/wording";
import { allFailures, chosenFailures, defaultFailures, isFallback, nameOf, type Failure } from "./failures.ts";
import { faultlessDrill } from "./grade-drills.ts";
import { appOf, expecting, guaranteeOf, type Guarantee } from "./guarantee.ts";
import { profileOf, problemWithoutFaults, type ServiceProfile } from "./service-profile.ts";
import { simplify, search } from "./search.ts";
import { needsSecondRun, runAgain } from "./second-run.ts";
import { serviceName, storeNames, surroundingsOf, type Service } from "./service.ts";
import {
  breaksGuarantee,
  runAlone,
  FailureRunner,
  type GradedDrill,
  type FailureResult,
  type RunnerOptions,
} from "./failure-runner.ts";

/** What `tidemark grade --json` prints. */
export interface Grade {
  /** This is null if the guarantee would depend on a failure that was not tried. */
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

export interface GradeOptions extends RunnerOptions {
  /** The failures to try in place of the default set. */
  readonly only?: readonly Failure[] | undefined;
  readonly failFast?: boolean;
  /**
   * Asks for a search beyond the default set. `begin` starts the clock, and returns a test of whether the time is up.
   */
  readonly further?: { readonly seed: number; begin(): () => boolean } | undefined;
  /** This is called as each stage of the grade begins, with its number of failures if that is known. */
  onStage?(stage: "failures" | "search" | "cut-down", count?: number): void;
}

interface GradeResult {
  readonly grade: Grade;
  /** After a search has found harm, the drill with the fewest parts that showed it again, or null if none did. */
  readonly shortest?: Drill | null;
}

function notTriedIn(
  service: Service,
  { unproxiedStores, dependencies }: ServiceProfile,
  results: readonly FailureResult[],
): string[] {
  const fallbacks = results.filter(({ failure }) => isFallback(failure));
  const landed = fallbacks.filter(({ report }) => report.passedOver.every(({ until }) => !until.touched));
  const unreached = [...new Set(fallbacks.map(({ failure }) => failure.on))].filter(
    (topic) => !landed.some(({ failure }) => failure.on === topic),
  );
  return [
    ...(service.prints ? ["a failed write of a printed line, which nothing can hold or refuse"] : []),
    ...unproxiedStores.map((store) => `a failed write of ${store}, which no proxy of --depends carries`),
    ...dependencies
      .filter(({ showsTokens }) => !showsTokens)
      .map(({ name }) => `the refusal of one particular record by ${name}, in whose traffic no token can be read`),
    ...(service.ordered && service.outputs?.length
      ? [`the order of ${wordList(storeNames(service))}, which a listing does not show`]
      : []),
    ...unreached.map(
      (topic) => `a failed write to ${topic}, since the service did not write there when its outputs were refused`,
    ),
  ];
}

/** Finds which delivery guarantee a service keeps, under each failure in turn. */
export async function grade(service: Service, options: GradeOptions): Promise<GradeResult> {
  const { expected, only, failFast, further } = options;
  const faultless = await runAlone(expecting(faultlessDrill(service), expected), options);
  const flaw = faultless.tried ? problemWithoutFaults(appOf(faultless)) : "it does not work even when nothing fails.";
  const noGrade = (why: string, report: GradedDrill, ...earlier: GradedDrill[]): GradeResult => {
    const problem = `${serviceName(service)} cannot be graded: ${why}`;
    const drills = [...earlier, { ...report, passed: false }];
    return { grade: { guarantee: null, expected, passed: false, problem, judged: [], notTried: [], drills } };
  };
  if (flaw) return noGrade(flaw, faultless);

  const [shown, commitsByCount] = [appOf(faultless), faultless.passedOver.length > 0];
  const second = needsSecondRun(service)
    ? await runAgain(service, profileOf(service, shown), shown.outputDelayMs, options)
    : undefined;
  if (second?.flaw) return noGrade(second.flaw, second.report, faultless);

  const profile = profileOf(service, shown, commitsByCount, second?.secondRun);
  const [runner, standard] = [new FailureRunner(service, profile, options), defaultFailures(service, profile)];
  const wanted = only ? chosenFailures(only, service, profile) : standard;
  options.onStage?.("failures", wanted.length);
  const done = failFast && breaksGuarantee(faultless) ? [] : await runner.run(wanted, { failFast });
  const isAmong = (failure: Failure, some: readonly FailureResult[]): boolean =>
    some.some((result) => nameOf(result.failure) === nameOf(failure));
  const harmed = (): FailureResult[] => done.filter(({ report }) => breaksGuarantee(report));
  if (further && done.every(({ report }) => report.tried) && !(failFast && harmed().length > 0)) {
    options.onStage?.("search");
    const others = allFailures(service, profile).filter((failure) => !isAmong(failure, done));
    done.push(...(await search(runner, others, { seed: further.seed, isTimeUp: further.begin() })));
  }
  const harm = further && harmed().at(-1);
  if (harm) options.onStage?.("cut-down");
  const shortest = harm && (await simplify(runner, harm));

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
        !drills.some(breaksGuarantee) &&
        (guarantee !== null || (wanted.every((one) => isAmong(one, tried)) && untried.length === 0)),
      ...(guarantee === null && { problem }),
      judged: destinationsOf({
        ...surroundingsOf(service),
        writes: [...profile.writes],
        prints: service.prints ?? false,
      }),
      notTried: notTriedIn(service, profile, tried),
      drills,
    },
    ...(harm && { shortest: shortest ? runner.drillOf(shortest) : null }),
  };
}

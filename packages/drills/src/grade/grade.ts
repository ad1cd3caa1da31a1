import pLimit from "p-limit";
import { counted } from "@tidemark/metadata";
import type { AppReport } from "../apps/app.ts";
import type { Drill } from "../language/schema.ts";
import type { DrillReport } from "../runner/report.ts";
import { faultDrills, faultlessDrill, serviceName, USUAL_HABITS, type Habits, type Service } from "./grade-drills.ts";

const BACKLOG_MS = 2000;

/** What each guarantee rules out. */
const RULED_OUT = {
  "exactly-once": { missed: 0, handledTwice: 0 },
  "at-least-once": { missed: 0 },
  "at-most-once": { handledTwice: 0 },
  none: {},
} as const;

export type Guarantee = keyof typeof RULED_OUT;
export const GUARANTEES = Object.keys(RULED_OUT) as Guarantee[];

export interface GradedDrill extends DrillReport {
  /** The fault landed, and every record was judged afterwards. */
  readonly tried: boolean;
}

/** What `tidemark grade --json` prints. */
export interface Grade {
  /** Null if it would rest on a drill that was not tried. */
  readonly guarantee: Guarantee | null;
  readonly expected: Guarantee;
  readonly passed: boolean;
  /** Why there is no guarantee. */
  readonly problem?: string;
  readonly drills: readonly GradedDrill[];
}

export interface GradeOptions {
  readonly expected: Guarantee;
  /** How many drills run at once. */
  readonly jobs: number;
  /** Runs one drill on real processes. It must not pass over a wait that does not come true. */
  run(drill: Drill): Promise<DrillReport>;
  onProgress?(news: { drill: string; total: number; report?: GradedDrill }): void;
}

export const appOf = ({ apps }: Pick<DrillReport, "apps">): AppReport => Object.values(apps)[0]!;

/** The drill, failing if the service falls short of a guarantee. */
export function expecting(drill: Drill, guarantee: Guarantee): Drill {
  return { ...drill, expect: { apps: { [Object.keys(drill.apps!)[0]!]: RULED_OUT[guarantee] } } };
}

/** One harm can be shown by a single drill. That it never happens needs them all. */
export function guaranteeOf(drills: readonly Pick<GradedDrill, "tried" | "apps">[]): Guarantee | null {
  const tried = drills.filter((drill) => drill.tried).map(appOf);
  const [misses, repeats] = [
    tried.some(({ missed }) => missed > 0),
    tried.some(({ handledTwice }) => handledTwice > 0),
  ];
  if (misses && repeats) return "none";
  if (tried.length < drills.length) return null;
  return misses ? "at-most-once" : repeats ? "at-least-once" : "exactly-once";
}

export const meets = (guarantee: Guarantee | null, expected: Guarantee): boolean =>
  guarantee !== null && Object.keys(RULED_OUT[expected]).every((harm) => harm in RULED_OUT[guarantee]);

function problemWithoutFaults(name: string, report: GradedDrill): string | undefined {
  if (!report.tried) return `${name} cannot be graded, since it does not work even when nothing fails.`;
  const { inputs, missed, handledTwice, outputsPerInput } = appOf(report);
  if (missed + handledTwice === 0) return undefined;
  return (
    `${name} cannot be graded: with no fault, most of ${inputs} records got ${counted(outputsPerInput, "output")}, but ` +
    `${missed} got fewer and ${handledTwice} more. Give it a --value that it always treats the same way.`
  );
}

export function habitsOf(
  app: Pick<AppReport, "inputs" | "outputsPerInput" | "outputDelayMs" | "commitDelayMs">,
): Habits {
  // A service that falls behind would spend each drill on its backlog.
  const busySeconds = app.inputs / USUAL_HABITS.perSecond + app.outputDelayMs / 1000;
  const gentle = Math.max(1, Math.floor((0.7 * app.inputs) / busySeconds));
  return {
    outputs: app.outputsPerInput,
    commitWaitMs: Math.round(3000 + 1.25 * app.commitDelayMs),
    perSecond: app.outputDelayMs > BACKLOG_MS ? gentle : USUAL_HABITS.perSecond,
  };
}

/** Finds which delivery guarantee a service keeps, under each failure in turn. */
export async function grade(service: Service, options: GradeOptions): Promise<Grade> {
  const { expected, jobs } = options;
  const total = 1 + faultDrills(service, USUAL_HABITS).length;
  const attempt = async (drill: Drill): Promise<GradedDrill> => {
    options.onProgress?.({ drill: drill.name, total });
    const ran = await options.run(expecting(drill, expected));
    const report = { ...ran, tried: ran.problems.length === 0 };
    options.onProgress?.({ drill: drill.name, total, report });
    return report;
  };
  const faultless = await attempt(faultlessDrill(service));
  const problem = problemWithoutFaults(serviceName(service), faultless);
  if (problem) return { guarantee: null, expected, passed: false, problem, drills: [{ ...faultless, passed: false }] };

  const written = faultDrills(service, habitsOf(appOf(faultless)));
  const reports = await pLimit(jobs).map(written, attempt);
  for (const [index, report] of reports.entries()) {
    if (jobs === 1 || report.tried) continue;
    // Copies of a service that run side by side may want the same port, or more than the machine has.
    reports[index] = await attempt(written[index]!);
    if (!reports[index].tried) break;
  }
  const drills = [faultless, ...reports];
  const guarantee = guaranteeOf(drills);
  const untried = drills.filter(({ tried }) => !tried).map(({ drill }) => drill);
  return {
    guarantee,
    expected,
    passed: meets(guarantee, expected),
    ...(guarantee === null && { problem: `No guarantee is given, since it would rest on ${untried.join(", ")}.` }),
    drills,
  };
}

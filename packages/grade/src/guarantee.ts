import type { AppReport, Drill, DrillReport } from "@tidemark/drills";

/** What each guarantee rules out. */
const RULED_OUT = {
  "exactly-once": { missed: 0, handledTwice: 0 },
  "at-least-once": { missed: 0 },
  "at-most-once": { handledTwice: 0 },
  none: {},
} as const;

export type Guarantee = keyof typeof RULED_OUT;
export const GUARANTEES = Object.keys(RULED_OUT) as Guarantee[];

export const appOf = ({ apps }: Pick<DrillReport, "apps">): AppReport => Object.values(apps)[0]!;

/** Returns the drill with an `expect` that fails if the service falls short of the guarantee. */
export function expecting(drill: Drill, guarantee: Guarantee): Drill {
  return { ...drill, expect: { apps: { [Object.keys(drill.apps!)[0]!]: RULED_OUT[guarantee] } } };
}

/**
 * The guarantee that the reports show. A single failure can show that a harm happens. To say that a harm never happens,
 * every failure must have been tried, which `isComplete` says.
 */
export function guaranteeOf(tried: readonly Pick<DrillReport, "apps">[], isComplete: boolean): Guarantee | null {
  const misses = tried.some((report) => appOf(report).missed > 0);
  const repeats = tried.some((report) => appOf(report).handledTwice > 0);
  if (misses && repeats) return "none";
  if (!isComplete) return null;
  return misses ? "at-most-once" : repeats ? "at-least-once" : "exactly-once";
}

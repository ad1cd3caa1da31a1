import type { Load } from "../load/load.ts";
import type { DrillWatch } from "./drill-watch.ts";
import type { Groups } from "../groups/drill-groups.ts";
import type { TimedSteps } from "../steps/timed-steps.ts";

/** What the sandbox holds of a drill while it runs, to add steps to it and to show its counts so far. */
export interface RunningDrill {
  readonly watch: DrillWatch;
  readonly timed: TimedSteps;
  readonly loads: readonly Load[];
  readonly groups: Groups;
}

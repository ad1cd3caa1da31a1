import type { DrillReport } from "@tidemark/drills";
import type { DrillSource, RunDrillOptions } from "./run-checked-drill.ts";
import { checkNames } from "./start-cluster.ts";

/**
 * Runs a built-in drill, a drill file, or a drill that is given as an object. The apps of an object run in the current
 * folder. Resolves with what `tidemark drill --json` prints, whether or not the drill has `passed`.
 */
export async function runDrill(source: DrillSource, options: RunDrillOptions = {}): Promise<DrillReport> {
  checkNames(options, ["set", "expect", "exec", "simulate", "seed", "remedies", "signal"]);
  // A test that only starts a cluster should not have to load the drills and the simulator.
  return (await import("./run-checked-drill.ts")).runCheckedDrill(source, options);
}

import type { ClusterFactory } from "@tidemark/cluster";
import { ranOn, recordDrills, type Recorded } from "@tidemark/dashboard";
import { runDrill, type Drill, type DrillOptions, type DrillReport } from "@tidemark/drills";
import type { SimulateArguments } from "./clusters.ts";

/** Runs a drill. If `records` is true, the run is also recorded for the page of `--report`. */
export async function runAndRecord(
  startCluster: ClusterFactory,
  drill: Drill,
  { records, simulate, seed, ...options }: DrillOptions & SimulateArguments & { records: boolean },
): Promise<Partial<Recorded> & { report: DrillReport }> {
  if (!records) return { report: await runDrill(startCluster, drill, options) };
  return (await recordDrills(startCluster, [drill], { ...options, ranOn: ranOn(simulate, seed) }))[0]!;
}

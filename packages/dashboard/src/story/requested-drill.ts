// A drill that the page has asked for. `up` runs it on real processes, and the page's worker in the simulator.
import type { ClusterFactory } from "@tidemark/cluster";
import { parseDrill, withSettings, type Drill, type DrillOptions, type DrillReport } from "@tidemark/drills";
import { allConfigs, checkSettings, type Settings } from "@tidemark/metadata";
import { BadInputError } from "@tidemark/runtime";
import { MAX_DRILL_BYTES, type DrillProgress, type DrillRequest } from "./model.ts";
import { ranOn, recordDrills } from "./record-drills.ts";

interface RequestedDrill {
  readonly drill: Drill;
  readonly overrides: Settings;
}

/** Parses and checks the drill's text. Nothing that the page sends may cause a file to be read or a command to run. */
export function readRequest({ name, text, contrast }: DrillRequest): RequestedDrill {
  if (new TextEncoder().encode(text).length > MAX_DRILL_BYTES) {
    throw new BadInputError(`${name} is larger than ${MAX_DRILL_BYTES >> 10} KiB, the limit for a drill.`);
  }
  const written = parseDrill(text, name);
  if ("apps" in written) {
    const way = 'Run it with "tidemark drill FILE --report report.html".';
    throw new BadInputError(`${name} has apps, and the page runs no commands. ${way}`);
  }
  if (contrast === undefined) return { drill: written, overrides: {} };
  const changes = written.contrasts?.[contrast]?.set;
  if (!changes) throw new BadInputError(`The drill ${written.name} has no contrast ${contrast}.`);
  const overrides = checkSettings(allConfigs, changes);
  return { drill: withSettings(written, overrides), overrides };
}

/** Runs the drill, and calls `tell` as its story grows. The last call has the ending, and the harm that was done. */
export async function recordRequested(
  startCluster: ClusterFactory,
  { drill, overrides }: RequestedDrill,
  {
    tell,
    signal,
    simulate,
  }: Pick<DrillOptions, "signal"> & { simulate: boolean; tell: (progress: DrillProgress) => void },
): Promise<DrillReport> {
  const onProgress = (story: DrillProgress["story"]): void => tell({ story });
  const options = { signal, ranOn: ranOn(simulate), overrides, isDemonstration: true, onProgress };
  const { report, story } = (await recordDrills(startCluster, [drill], options))[0]!;
  const { ledger, tookMs, remedies, remedySearch } = report;
  tell({ story, harm: { ledger, tookMs, remedies, remedySearch } });
  return report;
}

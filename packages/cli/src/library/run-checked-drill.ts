import { processClusters } from "@tidemark/cluster/node";
import { checkDrill, findRemedies, resolveSettings, runDrill } from "@tidemark/drills";
import type { Drill, DrillOptions, DrillReport, Expectations } from "@tidemark/drills";
import { appHost, openDrill, shellProgram } from "@tidemark/drills/node";
import { allConfigs, checkSettings, type SettingsInit } from "@tidemark/metadata";
import { BadInputError } from "@tidemark/runtime";
import { replayDrill, replayer } from "@tidemark/simulator";
import { checkRun } from "../drill-runs/check-run.ts";

export type DrillSource = string | URL | (Omit<Drill, "name"> & { name?: string });

export interface RunDrillOptions {
  /**
   * Settings, as `--set` gives them. With these, a built-in drill's own expectations are not enforced. Any other
   * drill's are.
   */
  readonly set?: SettingsInit;
  /** Counts in the form of a drill's `expect`. These are always enforced. */
  readonly expect?: Expectations;
  /** A shell command that produces in place of the drill's producer, as with `--exec`. */
  readonly exec?: string;
  readonly simulate?: boolean;
  readonly seed?: number;
  /** Whether to search for settings that prevent the harm that the drill did. The default is false. */
  readonly remedies?: boolean;
  /** Stops the drill and its processes. The promise then rejects. */
  readonly signal?: AbortSignal;
}

export async function runCheckedDrill(source: DrillSource, options: RunDrillOptions): Promise<DrillReport> {
  const { set = {}, expect, exec, simulate = false, seed, remedies, signal } = options;
  const isFile = typeof source === "string" || source instanceof URL;
  const opened = isFile ? openDrill(source) : ({ drill: checkDrill(source), origin: "file", folder: "." } as const);
  const { origin, folder } = opened;
  const { drill, overrides } = resolveSettings(opened.drill, { set: checkSettings(allConfigs, set) }, origin);
  if (expect) checkDrill({ ...drill, expect });
  checkRun(drill, { exec, simulate }, overrides, expect);
  if (seed !== undefined && !simulate) throw new BadInputError("seed is for the simulator. Add simulate: true.");
  const program = exec === undefined ? undefined : shellProgram(exec);
  const how: DrillOptions = { overrides, isDemonstration: origin === "built-in", expect, program, signal };
  const report = simulate
    ? await replayDrill(drill, seed ?? 1, how)
    : await runDrill(processClusters, drill, { ...how, host: appHost(folder) });
  return remedies ? findRemedies(drill, report, { replay: replayer(seed, signal) }) : report;
}

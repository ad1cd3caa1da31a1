import { Tinypool } from "tinypool";
import { DrillStoppedError, type DrillReport } from "@tidemark/drills";
import type { Runner } from "@tidemark/simulator";
import type { TimedRun } from "../../children/replay.ts";

/** Runs simulated drills on `jobs` threads, until this process is `untilUptime` seconds old. */
export function replayThreads(jobs: number, untilUptime: number): Runner & { close(): Promise<void> } {
  const pool = new Tinypool({
    filename: new URL("replay-child.js", import.meta.url).href,
    minThreads: jobs,
    maxThreads: jobs,
    // Nearly all that a drill allocates is soon garbage. With a large young generation, the garbage collector runs less
    // often and copies less of it.
    resourceLimits: { maxYoungGenerationSizeMb: 96 },
  });
  return {
    jobs,
    async run(run) {
      const report: DrillReport | undefined = await pool.run({ ...run, untilUptime } satisfies TimedRun);
      if (report === undefined) throw new DrillStoppedError("The time is up.");
      return report;
    },
    close: () => pool.destroy(),
  };
}

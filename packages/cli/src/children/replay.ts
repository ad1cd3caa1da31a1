// The program of each worker thread of `tidemark explore`. It runs one drill at a time in the simulator.
import { DrillStoppedError, type DrillReport } from "@tidemark/drills";
import { replayDrill, type SimulatedRun } from "@tidemark/simulator";

export type TimedRun = SimulatedRun & { readonly untilUptime: number };

/** Resolves with undefined if the time ran out. A thrown error would lose its class on the way to the main thread. */
export default function replay({ drill, seed, pauses, untilUptime }: TimedRun): Promise<DrillReport | undefined> {
  const signal = {
    get aborted(): boolean {
      return process.uptime() >= untilUptime;
    },
  };
  return replayDrill(drill, seed, { pauses, signal }).catch((error: unknown) => {
    if (error instanceof DrillStoppedError) return undefined;
    throw error;
  });
}

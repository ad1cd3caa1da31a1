// A thread of `explore`.
import { DrillStoppedError, type DrillReport } from "@tidemark/drills";
import { replayDrill, type SimulatedRun } from "@tidemark/simulator";

export type TimedRun = SimulatedRun & { readonly untilUptime: number };

/** Undefined if the time ran out, since an error loses its class on the way to another thread. */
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

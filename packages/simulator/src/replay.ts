import { runDrill, type Drill, type DrillOptions, type DrillReport, type Replay } from "@tidemark/drills";
import { sleep } from "@tidemark/runtime";
import { simulate } from "./simulate.ts";

const PAUSE_MS = 300;
const SLOW_START_MS = 1500;

/**
 * Runs a drill in a simulation of its own, perhaps with pauses of random length before the steps. A story that ends the
 * same way under several seeds and such pauses does not depend on a race, and will show on real processes too.
 */
export function replayDrill(
  drill: Drill,
  seed: number,
  { pauses, ...options }: DrillOptions & { readonly pauses?: boolean } = {},
): Promise<DrillReport> {
  return simulate(
    seed,
    ({ startCluster, env, dice }) => {
      const beforeStep: DrillOptions["beforeStep"] = ({ step }) =>
        sleep(env.clock, dice.anyScale(1, typeof step === "object" && "start" in step ? SLOW_START_MS : PAUSE_MS));
      return runDrill(startCluster, drill, { ...(pauses && { beforeStep }), ...options });
    },
    // Every wait in a drill has a deadline of its own.
    { limitMs: Infinity },
  );
}

/** Gives the search for remedies a way to run a drill again, under a different timing for each number. */
export function replayer(seed = 1, signal?: DrillOptions["signal"]): Replay {
  return (drill, timing) => replayDrill(drill, seed + timing, { lenient: true, pauses: timing % 2 === 1, signal });
}

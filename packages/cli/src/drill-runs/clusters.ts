import { constants } from "node:os";
import type { ClusterFactory } from "@tidemark/cluster";
import { ProcessCluster } from "@tidemark/cluster/node";
import { BadInputError } from "@tidemark/runtime";
import { checkWholeNumber } from "../arguments/values.ts";

export interface SimulateArguments {
  readonly simulate: boolean;
  readonly seed?: number | undefined;
}

/**
 * Gives `work` a way to start temporary clusters. They are simulated with `--simulate`. Otherwise they are real
 * processes, which Ctrl-C closes.
 */
export async function withClusters<T>(
  { simulate, seed }: SimulateArguments,
  work: (startCluster: ClusterFactory) => Promise<T>,
): Promise<T> {
  if (simulate) {
    const simulator = await import("@tidemark/simulator");
    const checked = checkWholeNumber("seed", seed ?? 1, [0, 2 ** 32 - 1]);
    // The simulation needs no time limit, since every wait in a drill has a deadline of its own.
    return simulator.simulate(checked, (world) => work(world.startCluster), { limitMs: Infinity });
  }
  if (seed !== undefined) throw new BadInputError("--seed is for the simulator. Add --simulate.");

  const clusters: ProcessCluster[] = [];
  let interrupted: Promise<never> | undefined;
  const interrupt = (signal: "SIGINT" | "SIGTERM"): void => {
    interrupted ??= Promise.allSettled(clusters.map((cluster) => cluster.close())).then(() =>
      process.exit(128 + constants.signals[signal]),
    );
  };
  process.on("SIGINT", interrupt).on("SIGTERM", interrupt);
  return work(async (spec) => {
    const cluster = await ProcessCluster.open(spec);
    clusters.push(cluster);
    await cluster.startAll();
    return cluster;
  }).finally(() => {
    if (!interrupted) process.off("SIGINT", interrupt).off("SIGTERM", interrupt);
    return interrupted;
  });
}

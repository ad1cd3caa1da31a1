import type { ClusterSpec } from "@tidemark/cluster";
import { SimulatedCluster } from "./simulated-cluster.ts";
import type { Wiretap } from "./wiretap.ts";
import { World } from "./world.ts";

const HOUR_MS = 3_600_000;

export class Simulation extends World {
  /** Set this before a cluster starts, to overhear its messages. */
  wiretap: Wiretap | undefined;
  /** Starts a simulated cluster. The drill runner takes this function as its `ClusterFactory`. */
  readonly startCluster = async (spec: ClusterSpec): Promise<SimulatedCluster> => {
    const cluster = new SimulatedCluster(this, spec, this.wiretap);
    await cluster.start("controller");
    await Promise.all(cluster.brokerIds.map((id) => cluster.start(id)));
    return cluster;
  };
}

/**
 * Runs `story` in virtual time. It may await only what the simulation provides. An unexpected error in any simulated
 * process fails the whole run.
 */
export async function simulate<T>(
  seed: number,
  story: (world: Simulation) => Promise<T>,
  { limitMs = HOUR_MS } = {},
): Promise<T> {
  let outcome: { value: T } | { error: unknown } | undefined;
  const fail = (error: unknown): void => void (outcome ??= { error });
  const world = new Simulation(seed, fail);
  story(world).then((value) => (outcome ??= { value }), fail);
  await world.scheduler.run(() => outcome !== undefined, limitMs);
  if ("error" in outcome!) throw outcome.error;
  return outcome!.value;
}

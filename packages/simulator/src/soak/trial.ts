import { Admin } from "@tidemark/client";
import { messageOf, sleep, type NodeId } from "@tidemark/runtime";
import type { ClusterEvent } from "@tidemark/protocol";
import { simulate, type Simulation } from "../simulate.ts";
import type { SimulatedCluster } from "../simulated-cluster.ts";
import { demand, Invariants } from "./invariants.ts";
import { MOVES } from "./moves.ts";
import { Nemesis } from "./nemesis.ts";
import { Workload } from "./workload.ts";

const TOPIC = "soak";
const PARTITIONS = 2;
const FAULTS_MS = 60_000;
const RECOVERY_MS = 60_000;
const LOOK_MS = 250;

export interface Trial {
  readonly seed: number;
  /** Unset if every invariant held. */
  readonly failure?: string;
  readonly records: number;
  readonly events: readonly ClusterEvent[];
}

/** A simulated minute of random faults, under settings that must lose nothing. */
export async function runTrial(seed: number): Promise<Trial> {
  let cluster: SimulatedCluster | undefined;
  let workload: Workload | undefined;
  const failure = await simulate(seed, async (world) => {
    cluster = await startSafeCluster(world);
    workload = new Workload(world, cluster.bootstrapServers, TOPIC, PARTITIONS);
    await torment(world, cluster, workload);
  }).then(
    () => undefined,
    (error: unknown) => (error instanceof Error && error.name !== "InvariantError" ? error.stack : messageOf(error)),
  );
  return { seed, failure, records: workload?.records ?? 0, events: cluster?.events ?? [] };
}

async function startSafeCluster({ dice, env, startCluster }: Simulation): Promise<SimulatedCluster> {
  const settings = {
    "eligible.leader.replicas.enable": String(dice.chance(0.4)),
    "replica.fetch.wait.max.ms": String(dice.pick([500, 2000])),
    "replica.high.watermark.checkpoint.interval.ms": String(dice.pick([1000, 5000, 30_000])),
    "leader.imbalance.check.interval.seconds": String(dice.pick([5, 300])),
  };
  const cluster = await startCluster({ brokers: dice.pick([3, 3, 4]), settings });
  const admin = new Admin(env, { bootstrapServers: cluster.bootstrapServers });
  const config = {
    "min.insync.replicas": 2,
    "segment.bytes": dice.pick([2500, 1_000_000]),
    "index.interval.bytes": 200,
  };
  await admin.createTopic(TOPIC, { partitions: PARTITIONS, replicationFactor: 3, config });
  await admin.close();
  return cluster;
}

async function torment(world: Simulation, cluster: SimulatedCluster, workload: Workload): Promise<void> {
  const nemesis = new Nemesis(world, cluster);
  for (const state of cluster.store.image.partitions()) {
    const invariants = new Invariants(cluster, state, nemesis.isExcused);
    world.scheduler.afterStep.add(() => invariants.check());
  }
  await nemesis.run(Object.values(MOVES), FAULTS_MS);

  const eventually = async (obstacle: () => string | undefined): Promise<void> => {
    const deadline = world.scheduler.now + RECOVERY_MS;
    for (let seen; (seen = obstacle()) !== undefined;) {
      demand(world.scheduler.now < deadline, () => `a minute after the faults ended, ${seen!}`);
      // A stop that was under way may end at any time.
      for (const node of ["controller", ...cluster.brokerIds] as NodeId[]) {
        await (cluster.state(node) === "paused" ? cluster.resume(node) : cluster.start(node));
      }
      await sleep(world.env.clock, LOOK_MS);
    }
  };
  await eventually(() => shortIsr(cluster));
  workload.stopWriting();
  await eventually(() => workload.obstacle() ?? shortIsr(cluster));
  const secondReading = workload.readAgain();
  await eventually(() => workload.obstacle(secondReading) ?? unsettledReplica(cluster));
}

function shortIsr({ store }: SimulatedCluster): string | undefined {
  const short = store.image.partitions().find(({ isr, replicas }) => isr.length < replicas.length);
  return short && `partition ${short.partition} has the ISR [${short.isr.join(", ")}]`;
}

function unsettledReplica(cluster: SimulatedCluster): string | undefined {
  const replicas = cluster.brokerIds.flatMap((id) => cluster.broker(id)?.replicaViews() ?? []);
  const odd = replicas.find(({ highWatermark, leo }) => highWatermark !== leo);
  return odd && `broker ${odd.broker} has the high watermark ${odd.highWatermark} and the LEO ${odd.leo}`;
}

import { Admin } from "@tidemark/client";
import type { ClusterEvent } from "@tidemark/metadata";
import { partitionName } from "@tidemark/protocol";
import { background, messageOf, type NodeId } from "@tidemark/runtime";
import { simulate, type SimulatedCluster, type Simulation } from "@tidemark/simulator";
import { MOVES } from "./moves.ts";
import { Nemesis } from "./nemesis.ts";
import { Referee } from "./referee.ts";
import { Scene, type Workload } from "./scene.ts";
import { commits } from "./workloads/commits.ts";
import { compaction } from "./workloads/compaction.ts";
import { counting } from "./workloads/counting.ts";
import { members } from "./workloads/members.ts";
import { retention } from "./workloads/retention.ts";
import { staticMember } from "./workloads/static-member.ts";
import { topicChanges } from "./workloads/topic-changes.ts";
import { transactions } from "./workloads/transactions.ts";

const FAULTS_MS = 60_000;

/** Seeds take these in turn. With everything in every trial, few faults would meet any one partition. */
const MIXES = {
  replication: [counting],
  commits: [counting, commits, topicChanges],
  retention: [counting, retention],
  members: [counting, members("classic"), staticMember],
  compaction: [counting, compaction],
  transactions: [counting, transactions],
  "consumer-protocol": [counting, members("consumer")],
} satisfies Record<string, Workload[]>;

export type Mix = keyof typeof MIXES;

export function mixOf(seed: number): Mix {
  const names = Object.keys(MIXES) as Mix[];
  return names[seed % names.length]!;
}

export interface Trial {
  readonly seed: number;
  /** Unset if every invariant held. */
  readonly failure?: string;
  readonly records: number;
  readonly events: readonly ClusterEvent[];
}

/** A simulated minute of random faults, under settings that must lose nothing. */
export async function runTrial(seed: number): Promise<Trial> {
  const workloads: Workload[] = MIXES[mixOf(seed)];
  let cluster: SimulatedCluster | undefined;
  let scene: Scene | undefined;
  const failure = await simulate(seed, async (world) => {
    cluster = await startSafeCluster(world, workloads);
    const nemesis = new Nemesis(world, cluster);
    scene = new Scene(world, cluster, new Referee(cluster, nemesis.isExcused));
    await runFaults(scene, nemesis, workloads);
  }).then(
    () => undefined,
    (error: unknown) => (error instanceof Error && error.name !== "InvariantError" ? error.stack : messageOf(error)),
  );
  return { seed, failure, records: scene?.records ?? 0, events: cluster?.events ?? [] };
}

async function startSafeCluster(
  { dice, env, startCluster }: Simulation,
  workloads: Workload[],
): Promise<SimulatedCluster> {
  const settings = {
    "min.insync.replicas": "2",
    // With 0, even a small read takes the path of `sendfile`.
    "index.interval.bytes": String(dice.pick([0, 200])),
    "compression.type": dice.pick(["producer", "producer", "producer", "gzip", "snappy", "lz4", "zstd"]),
    ...(dice.chance(0.25) && { "log.flush.scheduler.interval.ms": "1000", "flush.ms": String(dice.pick([0, 5000])) }),
    ...(dice.chance(0.25) && { "segment.index.bytes": "120", "segment.ms": "20000", "segment.jitter.ms": "15000" }),
    // A producer that is forgotten too soon could have its retry stored twice.
    "producer.id.expiration.check.interval.ms": "5000",
    "auto.create.topics.enable": "false",
    "eligible.leader.replicas.enable": String(dice.chance(0.4)),
    "replica.fetch.wait.max.ms": String(dice.pick([500, 2000])),
    "replica.high.watermark.checkpoint.interval.ms": String(dice.pick([1000, 5000, 30_000])),
    "leader.imbalance.check.interval.seconds": String(dice.pick([5, 300])),
    "log.retention.check.interval.ms": String(dice.pick([1000, 5000])),
    "log.cleaner.backoff.ms": String(dice.pick([1000, 5000])),
    "offsets.topic.num.partitions": String(dice.int(1, 2)),
    "offsets.topic.segment.bytes": "1024",
    "group.consumer.session.timeout.ms": "6000",
    "group.consumer.heartbeat.interval.ms": String(dice.pick([500, 2000])),
    "group.consumer.assignment.interval.ms": String(dice.pick([0, 1000])),
    "transaction.state.log.num.partitions": "2",
    "transaction.state.log.segment.bytes": "1024",
    // In version 1 a late EndTxn or marker can tear a transaction, on Kafka too.
    "transaction.version": "2",
    // This is shorter than the time in which a silent follower leaves the ISR, so that commits time out.
    "offsets.commit.timeout.ms": "1000",
  };
  const cluster = await startCluster({ brokers: dice.pick([3, 3, 4]), settings });
  const admin = new Admin(env, { bootstrapServers: cluster.bootstrapServers });
  for (const [name, topic] of workloads.flatMap((workload) => Object.entries(workload.topics?.(dice) ?? {}))) {
    await admin.createTopic(name, { replicationFactor: 3, ...topic });
  }
  await admin.close();
  return cluster;
}

async function runFaults(scene: Scene, nemesis: Nemesis, workloads: Workload[]): Promise<void> {
  const { world, cluster } = scene;
  world.scheduler.afterStep.add(scene.referee.check);
  const finished = Promise.all(workloads.map((workload) => workload.run(scene)));
  background(world.env, finished);
  await nemesis.run(Object.values(MOVES), FAULTS_MS);

  background(world.env, keepRunning(scene));
  await scene.eventually(() => absentBroker(cluster) ?? shortIsr(cluster));
  scene.calm = true;
  await finished;
  await scene.eventually(() => absentBroker(cluster) ?? shortIsr(cluster) ?? unsettledReplica(cluster));
}

/** A stop that was under way when the faults ended may finish at any time. */
async function keepRunning(scene: Scene): Promise<never> {
  const { cluster } = scene;
  for (; ; await scene.wait(250)) {
    for (const node of ["controller", ...cluster.brokerIds] as NodeId[]) {
      await (cluster.state(node) === "paused" ? cluster.resume(node) : cluster.start(node));
    }
  }
}

/** A full ISR does not show that its brokers run: one that has just died stays in it until its session ends. */
function absentBroker(cluster: SimulatedCluster): string | undefined {
  const absent = cluster.brokerIds.find((id) => cluster.state(id) !== "up" || !cluster.broker(id)?.server.isOpen);
  return absent === undefined ? undefined : `broker ${absent} does not serve`;
}

function shortIsr({ store }: SimulatedCluster): string | undefined {
  const short = store.image.partitions().find(({ isr, replicas }) => isr.length < replicas.length);
  return short && `${partitionName(short)} has the ISR [${short.isr.join(", ")}]`;
}

function unsettledReplica(cluster: SimulatedCluster): string | undefined {
  const replicas = cluster.brokerIds.flatMap((id) => cluster.broker(id)?.replicaViews() ?? []);
  const odd = replicas.find(({ highWatermark, leo }) => highWatermark !== leo);
  return (
    odd &&
    `broker ${odd.broker} has the high watermark ${odd.highWatermark} and the LEO ${odd.leo} in ${partitionName(odd)}`
  );
}

// The two clusters under test: a controller and three brokers each, with the same timers.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Admin } from "@tidemark/client";
import type { ClusterStatus } from "@tidemark/cluster";
import { Reaper } from "@tidemark/cluster/node";
import type { Settings } from "@tidemark/metadata";
import { nodeEnvironment } from "@tidemark/runtime/node";
import { KRAFT } from "../test/kafka/support/flavours.ts";
import { run } from "../test/kafka/support/jvm.ts";
import { KafkaCluster } from "../test/kafka/support/kafka-cluster.ts";

export type SystemName = "tidemark" | "kafka";

export interface System {
  readonly name: SystemName;
  readonly bootstrapServers: string;
  readonly dir: string;
  /** Every process, the supervisor of `tidemark up` included. */
  pids(): number[];
  brokerPid(id: number): number;
  stop(id: number): Promise<void>;
  /** Starts a dead broker again. */
  start(id: number): Promise<void>;
  close(): Promise<void>;
}

export const env = nodeEnvironment();

/** A failover takes one session, less the time since the last heartbeat. Frequent heartbeats keep that steady. */
const SETTINGS: Settings = {
  "broker.session.timeout.ms": "3000",
  "broker.heartbeat.interval.ms": "250",
  "replica.lag.time.max.ms": "30000",
  "replica.fetch.backoff.ms": "1000",
  "group.initial.rebalance.delay.ms": "0",
  "offsets.topic.num.partitions": "3",
  "transaction.state.log.num.partitions": "3",
  "transaction.version": "2",
  "auto.create.topics.enable": "false",
  "eligible.leader.replicas.enable": "true",
};

const CLI = "dist/cli.js";

export async function startTidemark(overrides = SETTINGS): Promise<System> {
  const dir = await mkdtemp(join(tmpdir(), "tidemark-bench-"));
  const settings = Object.entries(overrides).flatMap(([name, value]) => ["--set", `${name}=${value}`]);
  const up = spawn(process.execPath, [CLI, "up", "--json", "--port", "0", "--dir", dir, ...settings], {
    stdio: ["ignore", "pipe", "pipe"],
  });
  const reaper = new Reaper(dir);
  up.on("exit", reaper.watch(up.pid!));
  let stderr = "";
  up.stderr.on("data", (text) => (stderr = (stderr + text).slice(-2000)));
  const exited = once(up, "exit");
  const [line] = await Promise.race([once(createInterface(up.stdout), "line"), exited]);
  if (up.exitCode !== null) throw new Error(`tidemark up failed: ${stderr}`);
  let status: ClusterStatus = JSON.parse(line);
  const tidemark = (...args: string[]) => run(process.execPath, [CLI, ...args, "--dir", dir]);
  const act = async (action: string, id: number): Promise<void> => {
    await tidemark(action, String(id));
    status = JSON.parse((await tidemark("status", "--json")).stdout);
  };
  return {
    name: "tidemark",
    bootstrapServers: status.bootstrapServers,
    dir,
    pids: () => [up.pid!, status.controller.pid!, ...status.brokers.map(({ pid }) => pid!)],
    brokerPid: (id) => status.brokers[id - 1]!.pid!,
    stop: (id) => act("stop", id),
    start: (id) => act("start", id),
    async close() {
      up.kill("SIGTERM");
      await exited;
      await reaper.close();
    },
  };
}

/** What Kafka's start script passes. The controller, which holds almost nothing, gets a quarter of the heap. */
const KAFKA_JVM = [
  "-server",
  "-XX:+UseG1GC",
  "-XX:MaxGCPauseMillis=20",
  "-XX:InitiatingHeapOccupancyPercent=35",
  "-XX:+ExplicitGCInvokesConcurrent",
  "-XX:MaxInlineLevel=15",
];

export async function startKafka(): Promise<System> {
  const cluster = await KafkaCluster.start({
    flavour: KRAFT,
    brokers: 3,
    // A deleted topic's files go soon, so that their write-back slows no later run. The delay is also how often Kafka
    // looks for such files: at 0 that takes a tenth of a core in each broker.
    settings: { ...SETTINGS, "log.segment.delete.delay.ms": "250", "log.initial.task.delay.ms": "0" },
    jvmFlags: (node) => [...KAFKA_JVM, ...(node === "controller" ? ["-Xms256M", "-Xmx256M"] : ["-Xms1G", "-Xmx1G"])],
    proxies: false,
  });
  return {
    name: "kafka",
    bootstrapServers: cluster.bootstrapServers,
    dir: cluster.dir,
    pids: () => ["controller" as const, ...cluster.brokerIds].map((node) => cluster.pid(node)),
    brokerPid: (id) => cluster.pid(id),
    stop: (id) => cluster.stop(id),
    start: (id) => cluster.start(id),
    close: () => cluster.close(),
  };
}

let topicsCreated = 0;

/** Runs `use` on a new topic, by default with 3 replicas and a min ISR of 2, and then deletes the topic. */
export async function withTopic<T>(
  { bootstrapServers }: System,
  { partitions, replicas = 3, config }: { partitions: number; replicas?: number; config?: Settings },
  use: (topic: string, admin: Admin) => Promise<T>,
): Promise<T> {
  const topic = `bench-${++topicsCreated}`;
  const admin = new Admin(env, { bootstrapServers });
  try {
    const assignment = Array.from({ length: partitions }, (_, at) =>
      [0, 1, 2].slice(0, replicas).map((n) => ((at + n) % 3) + 1),
    );
    await admin.createTopic(topic, { assignment, config: { "min.insync.replicas": 2, ...config } });
    // Only a leader that has opened its log answers this.
    await admin.listOffsets(topic);
    const result = await use(topic, admin);
    await admin.deleteTopic(topic);
    return result;
  } finally {
    await admin.close();
  }
}

export function expectCount(what: string, found: number, wanted: number): void {
  if (found !== wanted) throw new Error(`${what}: ${found} records, where ${wanted} were written`);
}

export async function expectStored(admin: Admin, topic: string, records: number): Promise<void> {
  const stored = (await admin.listOffsets(topic)).reduce((sum, { offset }) => sum + offset, 0);
  expectCount(`The end offsets of ${topic}`, stored, records);
}

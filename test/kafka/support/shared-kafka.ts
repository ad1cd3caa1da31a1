// Apache Kafka set up for drills: short timers, and JVMs that are small and start quickly.
import { existsSync } from "node:fs";
import { rename } from "node:fs/promises";
import { Admin } from "@tidemark/client";
import { BASE_SETTINGS, type ClusterFactory, type ClusterSpec } from "@tidemark/cluster";
import type { Settings } from "@tidemark/metadata";
import type { NodeId } from "@tidemark/runtime";
import type { Flavour } from "./flavours.ts";
import { compileNode, KafkaCluster } from "./kafka-cluster.ts";

const JVM_FLAGS = ["-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Xlog:disable"];

/** These settings save threads and waiting, and change no rule of replication. */
const QUICK: Settings = {
  "num.network.threads": "1",
  "num.io.threads": "4",
  "background.threads": "2",
  "log.cleaner.dedupe.buffer.size": "2097152",
  "log.initial.task.delay.ms": "0",
  "controlled.shutdown.retry.backoff.ms": "500",
};

function start(flavour: Flavour, { settings, ...spec }: ClusterSpec, flags: (node: NodeId) => string[]) {
  return KafkaCluster.start({
    flavour,
    ...spec,
    settings: { ...QUICK, ...BASE_SETTINGS, ...settings },
    jvmFlags: (node) => [...JVM_FLAGS, ...flags(node)],
    proxies: true,
  });
}

/** Runs a cluster once, so that the JVM can save the classes that it loads. Later starts are then quicker. */
async function classArchives(flavour: Flavour): Promise<(node: NodeId) => string> {
  const { jar } = await compileNode(flavour);
  const archive = (node: NodeId): string => `${jar}.${node === "controller" ? node : "broker"}.jsa`;
  if (existsSync(archive("controller"))) return archive;
  const staged = (node: NodeId): string => `${archive(node)}.${process.pid}`;
  const cluster = await start(flavour, { brokers: 1, settings: {} }, (node) => [
    `-XX:ArchiveClassesAtExit=${staged(node)}`,
  ]);
  try {
    for (const node of [1, "controller"] as const) {
      await cluster.stop(node);
      await rename(staged(node), archive(node));
    }
  } finally {
    await cluster.close();
  }
  return archive;
}

/** Most of a drill's time on Kafka would go on starting JVMs, so drills with equal settings share a cluster. */
export class SharedKafka {
  private current: { key: string; cluster: KafkaCluster } | undefined;
  private readonly started = new Set<Flavour>();

  /** Closing a cluster from this factory only deletes its topics. */
  clusters(flavour: Flavour): ClusterFactory {
    return async (spec) => {
      const key = JSON.stringify([flavour.version, spec]);
      // A fault meant for one broker must not hit the controller too.
      if (this.current?.key !== key || (await this.current.cluster.hasControllerMoved())) {
        await this.close();
        // Class archives pay off only from the second cluster on, and `--quick` starts only one of each flavour.
        const archive = this.started.has(flavour) ? await classArchives(flavour) : undefined;
        this.started.add(flavour);
        const flags = (node: NodeId) => (archive ? [`-XX:SharedArchiveFile=${archive(node)}`] : []);
        this.current = { key, cluster: await start(flavour, spec, flags) };
      }
      const { cluster } = this.current;
      return Object.assign(Object.create(cluster), {
        close: () => deleteTopics(cluster),
        // The proxies look at the cluster itself, and not at this view of it.
        setFaults: cluster.setFaults.bind(cluster),
        // After a truncation a follower's high watermark can stay stale until the next write, so the runner, which
        // waits for it at the end, is shown the follower's LEO instead.
        replicas: async (id: number) =>
          (await cluster.replicas(id))?.map((view) =>
            view.role === "leader" ? view : { ...view, highWatermark: view.leo },
          ),
      });
    };
  }

  async close(): Promise<void> {
    await this.current?.cluster.close();
    this.current = undefined;
  }
}

async function deleteTopics({ env, bootstrapServers }: KafkaCluster): Promise<void> {
  const admin = new Admin(env, { bootstrapServers });
  try {
    for (const topic of await admin.listTopics()) await admin.deleteTopic(topic);
  } finally {
    await admin.close();
  }
}

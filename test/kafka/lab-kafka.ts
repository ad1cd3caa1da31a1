// Apache Kafka set up for drills: short timers, and JVMs that are small and start quickly.
import { existsSync } from "node:fs";
import { rename } from "node:fs/promises";
import { LAB_SETTINGS, type ClusterFactory } from "@tidemark/lab";
import type { Settings } from "@tidemark/protocol";
import type { NodeId } from "@tidemark/runtime";
import type { Flavour } from "./flavours.ts";
import { compileNode, KafkaCluster } from "./kafka-cluster.ts";

const SMALL_JVM = ["-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Xlog:disable"];

/** None of these changes a rule. They save threads and waiting. */
const QUICK: Settings = {
  "num.network.threads": "1",
  "num.io.threads": "4",
  "background.threads": "2",
  "log.cleaner.enable": "false",
  "log.initial.task.delay.ms": "0",
  "controlled.shutdown.retry.backoff.ms": "500",
};

function start(flavour: Flavour, brokers: number, settings: Settings, flags: (node: NodeId) => string[]) {
  return KafkaCluster.start({
    flavour,
    brokers,
    settings: { ...QUICK, ...LAB_SETTINGS, ...settings },
    jvmFlags: (node) => [...SMALL_JVM, ...flags(node)],
    proxies: true,
  });
}

/** Runs a cluster once, so that the JVM can save the classes that it loads. That halves every later start. */
async function classArchives(flavour: Flavour): Promise<(node: NodeId) => string> {
  const { jar } = await compileNode(flavour);
  const archive = (node: NodeId): string => `${jar}.${node === "controller" ? node : "broker"}.jsa`;
  if (existsSync(archive("controller"))) return archive;
  const staged = (node: NodeId): string => `${archive(node)}.${process.pid}`;
  const cluster = await start(flavour, 1, {}, (node) => [`-XX:ArchiveClassesAtExit=${staged(node)}`]);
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

export async function labKafka(flavour: Flavour): Promise<ClusterFactory> {
  const archive = await classArchives(flavour);
  return ({ brokers, settings }) =>
    start(flavour, brokers, settings, (node) => [`-XX:SharedArchiveFile=${archive(node)}`]);
}

import type { Simulate } from "@tidemark/lab/live/film";
import { ProcessCluster } from "@tidemark/lab/node/process-cluster";
import { formatConfigValue, pickSettings, producerConfigs, serverConfigs } from "@tidemark/protocol";
import type { ClusterEvent } from "@tidemark/protocol";
import { parseSettings } from "../options.ts";
import { stopOnSignal } from "../signals.ts";
import { isHarm, narrator } from "./narration.ts";

const KAFKA_PORT = 9092;

interface UpOptions {
  readonly brokers?: number;
  readonly dir: string;
  readonly port?: number;
  readonly set?: string[];
  readonly demo: boolean;
  readonly json: boolean;
}

const simulate: Simulate = async (work) =>
  (await import("../drill/clusters.ts")).withClusters({ simulate: true }, work);

function banner(cluster: ProcessCluster): string {
  const { bootstrapServers, dashboard, controller, brokers } = cluster.status();
  const configs = Object.keys(cluster.settings).map((name) => {
    const kafkaDefault = formatConfigValue(serverConfigs[name as keyof typeof serverConfigs].default);
    return `  ${name}=${cluster.settings[name]}  (Kafka's default: ${kafkaDefault})`;
  });
  const elr = cluster.settings["eligible.leader.replicas.enable"] === "true";
  return [
    `Bootstrap servers  ${bootstrapServers}`,
    `Live view          ${dashboard}`,
    `Processes          controller: pid ${controller.pid}; ${brokers.map(({ id, pid }) => `broker ${id}: pid ${pid}`).join("; ")}`,
    `Rules              ${elr ? "Kafka 4.1 and later, with eligible leader replicas" : "the classic ISR of Kafka 3.5"}`,
    ...configs,
    "Ctrl-C stops the cluster and keeps its data.\n",
  ].join("\n");
}

export async function runUp({ brokers, dir, port, set, demo, json }: UpOptions): Promise<void> {
  const settings = parseSettings({ ...producerConfigs, ...serverConfigs }, set);
  const print = json ? console.error : console.log;

  const cluster = await ProcessCluster.open({
    dir,
    brokers,
    port,
    defaultPort: KAFKA_PORT,
    settings: pickSettings(serverConfigs, settings),
  });
  const parts: { close(): Promise<void> }[] = [cluster];
  const close = async (): Promise<void> => {
    for (const part of parts.toReversed()) await part.close();
  };
  stopOnSignal(close);
  const early: ClusterEvent[] = [];
  const stopHolding = cluster.onEvent((event) => early.push(event));
  try {
    // The children load their code while this process loads the rest of its own.
    const [, { serveLab }] = await Promise.all([cluster.startAll(), import("@tidemark/lab/node/lab-server")]);
    if (demo) await (await import("@tidemark/lab/demo")).createDemoTopic(cluster);
    const producerSettings = pickSettings(producerConfigs, settings);
    parts.push(await serveLab(cluster, { dir, demo, producerSettings, earlierEvents: early, simulate }));
  } catch (error) {
    await close();
    throw error;
  }

  if (json) console.log(JSON.stringify(cluster.status()));
  print(banner(cluster));
  if (demo) print(await (await import("./demo-hint.ts")).demoHint(cluster, dir));
  const narrate = narrator(print);
  stopHolding();
  for (const event of early) if (isHarm(event)) narrate(event);
  cluster.onEvent(narrate);
}

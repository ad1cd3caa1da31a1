import { describeTooFewBrokers, withPairedTimeouts } from "@tidemark/cluster";
import { ProcessCluster } from "@tidemark/cluster/node";
import {
  actingConfigs,
  formatConfigValue,
  pickSettings,
  producerConfigs,
  serverAndProducerConfigs,
  serverConfigs,
  type ClusterEvent,
} from "@tidemark/metadata";
import { brokerList } from "@tidemark/wording";
import { parseRacks } from "../../arguments/values.ts";
import { printNotes, readClusterSettings } from "../../config/read-settings.ts";
import { stopOnSignal } from "../../signals.ts";
import type { UpArguments } from "./command.ts";
import { isHarm, narrator } from "./narration.ts";

const KAFKA_PORT = 9092;

function banner(cluster: ProcessCluster): string {
  const { bootstrapServers, dashboard, controller, brokers } = cluster.status();
  const configs = Object.keys(pickSettings(actingConfigs(serverConfigs), cluster.settings)).map((name) => {
    const kafkaDefault = formatConfigValue(serverConfigs[name as keyof typeof serverConfigs].default);
    return `  ${name}=${cluster.settings[name]}  (Kafka's default: ${kafkaDefault})`;
  });
  const racks = Object.entries(cluster.racks).map(([name, ids]) => `${name}: ${brokerList(ids)}`);
  const elr = cluster.settings["eligible.leader.replicas.enable"] === "true";
  return [
    `Bootstrap servers  ${bootstrapServers}`,
    `Live view          ${dashboard}`,
    `Processes          controller: pid ${controller.pid}; ${brokers.map(({ id, pid }) => `broker ${id}: pid ${pid}`).join("; ")}`,
    ...(racks.length > 0 ? [`Racks              ${racks.join("; ")}`] : []),
    `Rules              ${elr ? "Kafka 4.1 and later, with eligible leader replicas" : "the classic ISR of Kafka 3.5"}`,
    ...configs,
    "Ctrl-C stops the cluster and keeps its data.\n",
  ].join("\n");
}

export async function run({ brokers, racks, dir, port, demo, json, ...given }: UpArguments): Promise<void> {
  const { file, set, notes } = await readClusterSettings(given, serverAndProducerConfigs);
  const producerSettings = pickSettings(producerConfigs, set);
  const print = json ? console.error : console.log;

  const cluster = await ProcessCluster.open({
    dir,
    brokers,
    racks: parseRacks(racks),
    port,
    defaultPort: KAFKA_PORT,
    warn: console.error,
    settings: { ...withPairedTimeouts(file ?? {}), ...pickSettings(serverConfigs, set) },
    // The folder keeps the settings of the last run. A line that has since left the --config file must not stay in
    // force.
    forgetSettings: file !== undefined,
  });
  const parts: { close(): Promise<void> }[] = [cluster];
  const close = async (): Promise<void> => {
    for (const part of parts.toReversed()) await part.close();
  };
  stopOnSignal(close);
  const early: ClusterEvent[] = [];
  const stopHolding = cluster.onEvent((event) => early.push(event));
  try {
    // The live view's code is loaded here, while the nodes start, so that neither waits for the other.
    const [, { serveUp }] = await Promise.all([cluster.startAll(), import("@tidemark/dashboard/node")]);
    parts.push(await serveUp(cluster, { dir, demo, producerSettings, earlierEvents: early }));
  } catch (error) {
    await close();
    throw error;
  }

  printNotes([...notes, ...describeTooFewBrokers(cluster.settings, cluster.brokerIds.length, "Add --brokers")]);
  if (json) console.log(JSON.stringify(cluster.status()));
  print(banner(cluster));
  if (demo) print(await (await import("./demo-hint.ts")).demoHint(cluster, dir));
  const narrate = narrator(print);
  stopHolding();
  for (const event of early) if (isHarm(event)) narrate(event);
  cluster.onEvent(narrate);
}

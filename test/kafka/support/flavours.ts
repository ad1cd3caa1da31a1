// The two Kafkas that tidemark is compared with: how each is configured, and where its controller's state is read.
import { join } from "node:path";
import { MetadataImage, NO_LEADER } from "@tidemark/metadata";
import type { BrokerRegistration, MetadataRecord, PartitionState, Settings } from "@tidemark/metadata";
import { KAFKA_VERSION } from "./jars.ts";
import type { Jvm } from "./jvm.ts";

export const CONTROLLER_ID = 0;
export const CLUSTER_ID = "dGlkZW1hcmstY2x1c3Rlcg";

/** Where one node keeps its data and listens, and the ports that it and its peers dial. */
export interface Placement {
  readonly id: number;
  readonly dir: string;
  readonly port: number;
  readonly advertisedPort: number;
  readonly controllerPort: number;
  readonly zooKeeperPort: number;
}

export interface Flavour {
  readonly version: string;
  readonly mode: "kraft" | "zookeeper";
  properties(node: Placement, settings: Settings): Settings;
  /** What KafkaNode.java needs after the mode. */
  nodeArguments(node: Placement, propertiesFile: string, settings: Settings): string[];
  /** The path from the server to its ReplicaManager. */
  readonly replicaManager: string;
  metadataRecords(controller: Jvm): Promise<MetadataRecord[] | undefined>;
}

const ELR = "eligible.leader.replicas.enable";

/** Kafka refuses a consumer group's short timers unless it is allowed them. */
const SHORT_GROUP_TIMERS = {
  "group.consumer.min.heartbeat.interval.ms": "1",
  "group.consumer.min.session.timeout.ms": "1",
};

const brokerListeners = ({ port, advertisedPort }: Placement): Settings => ({
  listeners: `PLAINTEXT://127.0.0.1:${port}`,
  "advertised.listeners": `PLAINTEXT://127.0.0.1:${advertisedPort}`,
});

function registration(id: number, known: Partial<BrokerRegistration>): BrokerRegistration {
  const unknown = { epoch: 0, incarnationId: "", host: "127.0.0.1", port: 0, fenced: false, shuttingDown: false };
  return { type: "broker", id, ...unknown, ...known };
}

function partitionState(topic: string, partition: number, known: Partial<PartitionState>): PartitionState {
  const leadership = { leader: NO_LEADER, leaderEpoch: 0, partitionEpoch: 0, lastKnownLeader: NO_LEADER };
  const sets = { replicas: [], isr: [], adding: [], removing: [], elr: [] };
  return { type: "partition", topic, partition, recovering: false, ...leadership, ...sets, ...known };
}

/** Kafka 4 with one KRaft controller. Eligible leader replicas are a feature, chosen when the cluster is formatted. */
export const KRAFT: Flavour = {
  version: KAFKA_VERSION,
  mode: "kraft",
  replicaManager: "broker.replicaManager",

  properties: (node, { [ELR]: _feature, "transaction.version": _version, ...settings }) => ({
    ...SHORT_GROUP_TIMERS,
    ...settings,
    "node.id": String(node.id),
    "log.dirs": node.dir,
    "controller.listener.names": "CONTROLLER",
    "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT",
    "controller.quorum.voters": `${CONTROLLER_ID}@127.0.0.1:${node.controllerPort}`,
    ...(node.id === CONTROLLER_ID
      ? {
          "process.roles": "controller",
          listeners: `CONTROLLER://127.0.0.1:${node.port}`,
          "advertised.listeners": `CONTROLLER://127.0.0.1:${node.advertisedPort}`,
        }
      : { "process.roles": "broker", ...brokerListeners(node) }),
  }),

  nodeArguments(_node, propertiesFile, settings) {
    const feature = `eligible.leader.replicas.version=${settings[ELR] === "true" ? 1 : 0}`;
    const version = settings["transaction.version"];
    return [
      "format",
      "--cluster-id",
      CLUSTER_ID,
      "--config",
      propertiesFile,
      "--feature",
      feature,
      ...(version ? ["--feature", `transaction.version=${version}`] : []),
    ];
  },

  async metadataRecords(controller) {
    type Registration = Record<"replicas" | "isr" | "elr" | "addingReplicas" | "removingReplicas", number[]> &
      Pick<PartitionState, "leader" | "leaderEpoch" | "partitionEpoch"> & { lastKnownElr: number[] };
    const image = "controller.metadataCache.currentImage";
    const [brokers, topics, configs] = await Promise.all([
      controller.table<Pick<BrokerRegistration, "id" | "epoch" | "fenced" | "shuttingDown">>(
        `${image}.cluster.brokers.values`,
        { id: "id", epoch: "epoch", fenced: "fenced", shuttingDown: "inControlledShutdown" },
      ),
      controller.table<{ name: string; id: string; partitions: Record<number, Registration> }>(
        `${image}.topics.topicsByName.values`,
        { name: "name", id: "id.toString", partitions: "partitions" },
      ),
      controller.table<{ name: string; settings: Settings }>(`${image}.configs.resourceData.entrySet`, {
        name: "key.name",
        settings: "value.data",
      }),
    ]);
    if (!brokers || !topics || !configs) return undefined;
    return [
      ...brokers.map((broker) => registration(broker.id, broker)),
      ...topics.flatMap(({ name, id, partitions }): MetadataRecord[] => [
        { type: "topic", name, id, settings: configs.find((config) => config.name === name)?.settings ?? {} },
        ...Object.entries(partitions).map(([index, { replicas, isr, elr, leader, leaderEpoch, ...rest }]) =>
          partitionState(name, Number(index), {
            replicas,
            isr,
            elr,
            leader,
            leaderEpoch,
            partitionEpoch: rest.partitionEpoch,
            adding: rest.addingReplicas,
            removing: rest.removingReplicas,
            lastKnownLeader: rest.lastKnownElr[0] ?? NO_LEADER,
          }),
        ),
      ]),
    ];
  },
};

/**
 * Kafka 3.5 with ZooKeeper, where the controller is whichever broker came first. So that it fails apart from the
 * others, the node "controller" holds ZooKeeper and an extra broker, which is given no partitions.
 */
export const ZOOKEEPER: Flavour = {
  version: "3.5.2",
  mode: "zookeeper",
  replicaManager: "replicaManager",

  properties: (node, { "broker.session.timeout.ms": session = "18000", ...settings }) => ({
    ...SHORT_GROUP_TIMERS,
    ...settings,
    ...brokerListeners(node),
    "broker.id": String(node.id),
    "log.dirs": node.dir,
    "zookeeper.connect": `127.0.0.1:${node.zooKeeperPort}`,
    "zookeeper.session.timeout.ms": session,
    "zookeeper.connection.timeout.ms": "30000",
  }),

  nodeArguments: ({ id, dir, zooKeeperPort }) =>
    id === CONTROLLER_ID ? [join(dir, "..", "zookeeper"), String(zooKeeperPort)] : [],

  async metadataRecords(controller) {
    const znodes = await controller.ask<Record<string, string>>("znodes");
    if (!znodes) return undefined;
    const read = (path: string) => JSON.parse(znodes[path] ?? "{}");
    const children = (folder: string): string[] =>
      Object.keys(znodes).flatMap((path) => new RegExp(`^${folder}/([^/]+)$`).exec(path)?.[1] ?? []);
    const brokers = children("/brokers/ids").map(Number);
    return [
      ...brokers.filter((id) => id !== CONTROLLER_ID).map((id) => registration(id, {})),
      ...children("/brokers/topics").flatMap((name): MetadataRecord[] => {
        const { topic_id: id, partitions, adding_replicas, removing_replicas } = read(`/brokers/topics/${name}`);
        return [
          { type: "topic", name, id, settings: read(`/config/topics/${name}`).config ?? {} },
          ...Object.entries<number[]>(partitions).map(([index, replicas]) => {
            const state = read(`/brokers/topics/${name}/partitions/${index}/state`);
            const { leader = NO_LEADER, leader_epoch: leaderEpoch = 0, isr = [] } = state;
            const moving = { adding: adding_replicas[index] ?? [], removing: removing_replicas[index] ?? [] };
            return partitionState(name, Number(index), { replicas, leader, leaderEpoch, isr, ...moving });
          }),
        ];
      }),
    ];
  },
};

/** `ports` has each broker's port by id. A broker that the records lack is fenced: ZooKeeper forgets a dead one. */
export function metadataImage(records: MetadataRecord[], ports: Map<number, number>, settings: Settings) {
  return new MetadataImage().apply({
    version: 0,
    full: true,
    records: [
      { type: "cluster", clusterId: CLUSTER_ID, nextProducerId: 0, settings },
      ...[...ports].map(([id, port]) => registration(id, { fenced: true, port })),
      ...records.map((record) => (record.type === "broker" ? { ...record, port: ports.get(record.id)! } : record)),
    ],
  });
}

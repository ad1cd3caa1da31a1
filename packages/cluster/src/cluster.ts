import type {
  ClusterEvent,
  EventOf,
  MetadataImage,
  OffsetsPartitionView,
  ReplicaView,
  Settings,
} from "@tidemark/metadata";
import { FaultSwitch, type Disk, type Environment, type Faults, type NodeId } from "@tidemark/runtime";
import type { Racks } from "./racks.ts";
import type { ReplicaSource } from "./replica-files/replica-files.ts";

export type NodeState = "up" | "paused" | "down";

/**
 * A cluster that can be broken: real processes, the simulator, or Apache Kafka in tests. These are the bare
 * operations; the table of actions is built on them.
 */
export interface Cluster {
  /** For the clients and the timers of whoever drives the cluster. */
  readonly env: Environment;
  readonly bootstrapServers: string;
  readonly brokerIds: readonly number[];
  readonly racks: Racks;
  /** The controller and broker configs in force. */
  readonly settings: Settings;

  state(node: NodeId): NodeState;
  /** These two return once the process has gone. */
  kill(node: NodeId): Promise<void>;
  stop(node: NodeId): Promise<void>;
  /** Returns once the node serves or has exited, or at once if it cannot serve yet. */
  start(node: NodeId): Promise<void>;
  pause(node: NodeId): Promise<void>;
  resume(node: NodeId): Promise<void>;
  /** Kills a broker if it runs, and loses what it had not flushed. */
  powerOff(broker: number): Promise<void>;
  /** Kills a broker if it runs, and loses its whole disk. */
  wipeDisk(broker: number): Promise<void>;

  faults(): Faults;
  /** Returns once every running broker has them. They outlast restarts. */
  setFaults(faults: Faults): Promise<void>;

  /** The controller's view. Undefined while it is down or paused. */
  metadata(): Promise<MetadataImage | undefined>;
  /** A broker's account of its replicas. Undefined while it is down or paused. */
  replicas(broker: number): Promise<ReplicaView[] | undefined>;
  /** Its account of the groups that it coordinates, likewise. */
  groups(broker: number): Promise<OffsetsPartitionView[] | undefined>;
  /** Where a broker's replica folders are. They can be read whether or not it runs. */
  dataFolder(broker: number): { readonly disk: Disk; readonly dir: string };

  /** Calls `listener` with each later event, until the function that it returns is called. */
  onEvent(listener: (event: ClusterEvent) => void): () => void;
  /** Adds an event of the lab's own, such as an action, to that stream. */
  report(
    event: EventOf<"action" | "note" | "records-dropped" | "offset-reset" | "message-held" | "message-failed">,
  ): void;

  close(): Promise<void>;
}

export const replicaSource = (cluster: Cluster, broker: number): ReplicaSource => ({
  broker,
  ...cluster.dataFolder(broker),
});

/** Whether a broker and the controller can hear each other. */
export function reachesController(cluster: Cluster, broker: number): boolean {
  return cluster.state("controller") === "up" && !new FaultSwitch(broker, cluster.faults()).isCut("controller");
}

/** A broker serves only once it has registered, so `start` does not wait for one that cannot. */
export const canServe = (cluster: Cluster, node: NodeId): boolean =>
  node === "controller" || reachesController(cluster, node);

/** A watch changes nothing, and so is no fault. */
export function hasFaults(cluster: Cluster): boolean {
  const { requests, ...others } = cluster.faults();
  return Object.values(others).some(({ length }) => length > 0) || requests.some(({ effect }) => effect !== "watch");
}

export const allNodesRun = (cluster: Cluster): boolean =>
  ["controller" as const, ...cluster.brokerIds].every((node) => cluster.state(node) === "up");

export const isWhole = (cluster: Cluster): boolean => !hasFaults(cluster) && allNodesRun(cluster);

/** Whether a fault keeps a replica from following `leader` at full speed. */
export function isHindered(cluster: Cluster, leader: number, replica: number): boolean {
  const [links, own] = [new FaultSwitch(leader, cluster.faults()), new FaultSwitch(replica, cluster.faults())];
  return cluster.state(replica) !== "up" || links.isCut(replica) || links.delayMs(replica) + own.diskDelayMs() > 0;
}

export interface ClusterSpec {
  /** Their ids are 1 to `brokers`. */
  readonly brokers: number;
  readonly racks?: Racks;
  /** Given to the controller and to every broker, over `BASE_SETTINGS`. */
  readonly settings: Settings;
}

/** Starts a throw-away cluster, and resolves once every broker serves. */
export type ClusterFactory = (spec: ClusterSpec) => Promise<Cluster>;

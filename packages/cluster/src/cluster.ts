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
 * A cluster that can be broken: real processes, the simulator, or Apache Kafka in tests. These methods are the basic
 * operations, on which `ACTIONS` is built.
 */
export interface Cluster {
  /** The environment for the clients and timers of the code that drives the cluster. */
  readonly env: Environment;
  readonly bootstrapServers: string;
  readonly brokerIds: readonly number[];
  readonly racks: Racks;
  /** The controller and broker configs in force. */
  readonly settings: Settings;

  state(node: NodeId): NodeState;
  /** `kill` and `stop` resolve once the process has exited. */
  kill(node: NodeId): Promise<void>;
  stop(node: NodeId): Promise<void>;
  /** Resolves once the node serves or has exited. It does not wait for a broker that cannot reach the controller. */
  start(node: NodeId): Promise<void>;
  pause(node: NodeId): Promise<void>;
  resume(node: NodeId): Promise<void>;
  /** Kills a broker if it runs, and loses what it had not flushed. */
  powerOff(broker: number): Promise<void>;
  /** Kills a broker if it runs, and loses its whole disk. */
  wipeDisk(broker: number): Promise<void>;

  faults(): Faults;
  /** Resolves once every running broker has applied the faults. The faults stay in force when a broker restarts. */
  setFaults(faults: Faults): Promise<void>;

  /** The controller's metadata, or undefined while the controller is down or paused. */
  metadata(): Promise<MetadataImage | undefined>;
  /** What a broker says of its replicas, or undefined while the broker is down or paused. */
  replicas(broker: number): Promise<ReplicaView[] | undefined>;
  /** What a broker says of the groups that it coordinates, or undefined while the broker is down or paused. */
  groups(broker: number): Promise<OffsetsPartitionView[] | undefined>;
  /** Where a broker's replica folders are. They can be read whether or not the broker runs. */
  dataFolder(broker: number): { readonly disk: Disk; readonly dir: string };

  /** Calls `listener` with each later event, until the function that it returns is called. */
  onEvent(listener: (event: ClusterEvent) => void): () => void;
  /** Passes an event that no node emitted, such as an action, to the listeners of `onEvent`. */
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

/** Whether any link, disk or request fault is in force. A `watch` only reports requests, so it does not count. */
export function hasFaults(cluster: Cluster): boolean {
  const { requests, ...others } = cluster.faults();
  return Object.values(others).some(({ length }) => length > 0) || requests.some(({ effect }) => effect !== "watch");
}

export const allNodesRun = (cluster: Cluster): boolean =>
  ["controller" as const, ...cluster.brokerIds].every((node) => cluster.state(node) === "up");

/** Whether every node runs and no fault is in force. */
export const isWhole = (cluster: Cluster): boolean => !hasFaults(cluster) && allNodesRun(cluster);

/** Whether a fault keeps a replica from following `leader` at full speed. */
export function isHindered(cluster: Cluster, leader: number, replica: number): boolean {
  const [links, own] = [new FaultSwitch(leader, cluster.faults()), new FaultSwitch(replica, cluster.faults())];
  return cluster.state(replica) !== "up" || links.isCut(replica) || links.delayMs(replica) + own.diskDelayMs() > 0;
}

export interface ClusterSpec {
  /** The number of brokers. Their ids are 1 to `brokers`. */
  readonly brokers: number;
  readonly racks?: Racks;
  /** The settings of the controller and of every broker. They override `BASE_SETTINGS`. */
  readonly settings: Settings;
}

/** Starts a throw-away cluster, and resolves once every broker serves. */
export type ClusterFactory = (spec: ClusterSpec) => Promise<Cluster>;

import type { Faults, NodeId } from "@tidemark/runtime";
import type { NodeState } from "./cluster.ts";
import type { GroupOffset } from "./observe/groups.ts";
import type { PartitionSurvey } from "./observe/survey.ts";

export interface NodeStatus {
  /** The id of the node's process, or null while the node is down. */
  readonly pid: number | null;
  readonly state: NodeState;
}

/** Where a cluster of real processes is, and what state it is in. */
export interface ClusterStatus {
  readonly bootstrapServers: string;
  /** The address of the live view. */
  readonly dashboard: string;
  readonly controller: NodeStatus & { readonly url: string };
  readonly brokers: readonly (NodeStatus & {
    readonly id: number;
    readonly rack?: string;
    readonly address: string;
    readonly dir: string;
    readonly metrics: string;
  })[];
  readonly faults: Faults;
}

/** What `tidemark status` shows. */
export interface StatusReport extends ClusterStatus {
  /** The nodes that should be running, but did not answer. */
  readonly silent: readonly NodeId[];
  readonly partitions: readonly PartitionSurvey[];
  /** The offsets of the consumer groups, or null if a coordinator did not answer. */
  readonly groups: readonly GroupOffset[] | null;
}

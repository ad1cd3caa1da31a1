import type { Faults } from "@tidemark/runtime";
import type { NodeState } from "./cluster.ts";

interface NodeStatus {
  /** The node's own process. Null while it is down. */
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
    readonly address: string;
    readonly dir: string;
    readonly metrics: string;
  })[];
  readonly faults: Faults;
}

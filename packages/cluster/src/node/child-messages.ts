// The messages between a node's process and the supervisor, which is the process that has started the cluster.
import type { Settings } from "@tidemark/metadata";
import type { Address, Faults } from "@tidemark/runtime";

interface NodeLaunch {
  readonly dir: string;
  readonly listen: Address;
  readonly settings: Settings;
}

export interface ControllerLaunch extends NodeLaunch {
  /** The brokers that are started together with the controller. */
  readonly coldStart: readonly number[];
}

export interface BrokerLaunch extends NodeLaunch {
  readonly id: number;
  readonly httpListen: Address;
  readonly controllers: string[];
  readonly faults: Faults;
  /** Where the broker's disk notes what it has flushed. */
  readonly flushNotes: string;
}

/**
 * A child gets its settings in a "launch" message and not as arguments. So it can be forked before its ports are known,
 * and all children load their code at the same time.
 */
export type ToChild<Launch = unknown> =
  | { readonly type: "launch"; readonly launch: Launch }
  | { readonly type: "faults"; readonly faults: Faults }
  /** The supervisor answers each "wants-turn" with one of these, in order. */
  | { readonly type: "turn"; readonly isGiven: boolean }
  /** The whole cluster is closing, so the child flushes and exits without handing over leadership. */
  | { readonly type: "close" };

export type FromChild =
  | { readonly type: "bound" }
  | { readonly type: "serving" }
  | { readonly type: "wants-turn"; readonly fault: number }
  | { readonly type: "faults-applied" };

import type { Settings } from "@tidemark/protocol";
import type { Address, Faults } from "@tidemark/runtime";

export interface ControllerLaunch {
  readonly dir: string;
  readonly listen: Address;
  readonly settings: Settings;
}

export interface BrokerLaunch extends ControllerLaunch {
  readonly id: number;
  readonly httpListen: Address;
  readonly controllers: string[];
  readonly faults: Faults;
  /** Where the broker's disk notes what it has flushed. */
  readonly flushNotes: string;
}

/** A child is forked before its launch is known, so that all children load their code at once. */
export type ToChild<Launch = unknown> =
  | { readonly type: "launch"; readonly launch: Launch }
  | { readonly type: "faults"; readonly faults: Faults }
  /** Flush and exit without handing over leadership, because the whole cluster is closing. */
  | { readonly type: "close" };

export interface BoundPorts {
  readonly http: number;
  readonly kafka?: number;
}

export type FromChild =
  | { readonly type: "bound"; readonly ports: BoundPorts }
  | { readonly type: "serving" }
  | { readonly type: "faults-applied" };

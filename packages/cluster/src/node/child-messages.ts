import type { Settings } from "@tidemark/metadata";
import type { Address, Faults } from "@tidemark/runtime";

interface NodeLaunch {
  readonly dir: string;
  readonly listen: Address;
  readonly settings: Settings;
}

export interface ControllerLaunch extends NodeLaunch {
  /** The brokers that start with it. */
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

/** A child is forked before its launch is known, so that all children load their code at once. */
export type ToChild<Launch = unknown> =
  | { readonly type: "launch"; readonly launch: Launch }
  | { readonly type: "faults"; readonly faults: Faults }
  /** Answers each `wants-turn`, in order. */
  | { readonly type: "turn"; readonly isGiven: boolean }
  /** Flush and exit without handing over leadership, because the whole cluster is closing. */
  | { readonly type: "close" };

export type FromChild =
  | { readonly type: "bound" }
  | { readonly type: "serving" }
  | { readonly type: "wants-turn"; readonly fault: number }
  | { readonly type: "faults-applied" };

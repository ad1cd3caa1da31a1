/** A broker's id, or the controller. */
export type NodeId = number | "controller";
export type LinkEnd = NodeId | "clients";

/**
 * A fault that holds or fails some of the clients' requests. The effect `watch` only reports them, and `release` marks
 * a hold that is ending.
 */
export interface RequestFault {
  readonly id: number;
  readonly effect: "hold" | "release" | "fail" | "watch";
  readonly request: readonly string[];
  /** With this, the fault acts on an app's messages to the dependency of this name, and not on requests to brokers. */
  readonly to?: string | undefined;
  /** A `hold` of messages to a dependency lets each go on after this long. */
  readonly ms?: number | undefined;
  readonly error?: string | undefined;
  /** A `fail` lets the broker carry the request out, and replaces only its answer. */
  readonly carriedOut?: boolean | undefined;
  /** A `fail` of Produce refuses only the first partition of the request. */
  readonly onePartition?: boolean | undefined;
  /** When this number changes, a `hold` discards the requests that it has held so far. */
  readonly round?: number | undefined;
  /** A `watch` of Produce reports the parts of each batch that match this regular expression. */
  readonly pattern?: string | undefined;
  readonly topic?: string | undefined;
  readonly broker?: number | undefined;
  /** How many more requests the fault may act on. */
  readonly times?: number | undefined;
  /** The fault acts only on a Produce request or a message that holds this text, or one of these texts. */
  readonly containing?: string | readonly string[] | undefined;
  /** How many more requests pass before the fault acts on one. */
  readonly after?: number | undefined;
  readonly from?: string | undefined;
}

/** Whether a request meets the fault's `containing`, in any letter case. `read` is called only if needed. */
export function holdsText({ containing }: RequestFault, read: () => string): boolean {
  if (containing === undefined) return true;
  const text = read().toLowerCase();
  return [containing].flat().some((wanted) => text.includes(wanted.toLowerCase()));
}

/** Every link, disk and request fault in a cluster. Each broker gets them all, and applies those that concern it. */
export interface Faults {
  readonly cuts: readonly (readonly [LinkEnd, LinkEnd])[];
  readonly delays: readonly { readonly between: readonly [LinkEnd, LinkEnd]; readonly ms: number }[];
  readonly droppedAcks: readonly number[];
  readonly slowDisks: readonly { readonly broker: number; readonly ms: number }[];
  readonly fullDisks: readonly number[];
  readonly requests: readonly RequestFault[];
}

export const NO_FAULTS: Faults = { cuts: [], delays: [], droppedAcks: [], slowDisks: [], fullDisks: [], requests: [] };

/** The faults as one broker meets them. */
export class FaultSwitch {
  private readonly watchers = new Set<() => void>();

  constructor(
    private readonly broker: number,
    private faults: Faults = NO_FAULTS,
  ) {}

  set(faults: Faults): void {
    this.faults = faults;
    for (const watcher of this.watchers) watcher();
  }

  /** Calls `watcher` after each change, until the function that it returns is called. */
  watch(watcher: () => void): () => void {
    this.watchers.add(watcher);
    return () => this.watchers.delete(watcher);
  }

  isCut(peer: LinkEnd): boolean {
    return this.faults.cuts.some((link) => this.leadsTo(link, peer));
  }

  delayMs(peer: LinkEnd): number {
    return this.faults.delays.findLast(({ between }) => this.leadsTo(between, peer))?.ms ?? 0;
  }

  dropsAcks(): boolean {
    return this.faults.droppedAcks.includes(this.broker);
  }

  diskDelayMs(): number {
    return this.faults.slowDisks.findLast(({ broker }) => broker === this.broker)?.ms ?? 0;
  }

  isDiskFull(): boolean {
    return this.faults.fullDisks.includes(this.broker);
  }

  requests(): readonly RequestFault[] {
    return this.faults.requests;
  }

  private leadsTo([a, b]: readonly [LinkEnd, LinkEnd], peer: LinkEnd): boolean {
    return (a === this.broker && b === peer) || (b === this.broker && a === peer);
  }
}

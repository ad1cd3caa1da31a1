/** A broker's id, or the controller. */
export type NodeId = number | "controller";
export type LinkEnd = NodeId | "clients";

/** What is done to some of the clients' requests. `watch` only reports them, and `release` is a hold that is ending. */
export interface RequestFault {
  readonly id: number;
  readonly effect: "hold" | "release" | "fail" | "watch";
  readonly request: readonly string[];
  /** In place of requests to the brokers, the messages to this dependency of a drill's app. */
  readonly to?: string | undefined;
  /** A `hold` of such messages lets each go on after this long. */
  readonly ms?: number | undefined;
  readonly error?: string | undefined;
  /** A `fail` lets the broker carry the request out, and replaces only its answer. */
  readonly carriedOut?: boolean | undefined;
  /** A `fail` of Produce refuses only the first partition of the request. */
  readonly onePartition?: boolean | undefined;
  /** When this number of a hold changes, what it has held so far is discarded. */
  readonly round?: number | undefined;
  /** A `watch` of Produce reports the parts of each batch that match this regular expression. */
  readonly pattern?: string | undefined;
  readonly topic?: string | undefined;
  readonly broker?: number | undefined;
  /** How many more it may touch. */
  readonly times?: number | undefined;
  /** Only a Produce or a message that holds this text, or one of these. */
  readonly containing?: string | readonly string[] | undefined;
  /** How many more it lets pass before it touches one. */
  readonly after?: number | undefined;
  readonly from?: string | undefined;
}

/** Whether a request meets the fault's `containing`, in any letter case. Its text is read only if there is one. */
export function holdsText({ containing }: RequestFault, read: () => string): boolean {
  if (containing === undefined) return true;
  const text = read().toLowerCase();
  return [containing].flat().some((wanted) => text.includes(wanted.toLowerCase()));
}

/** Every link, disk and request fault in force in a cluster. Each broker is given all of it, and applies its own part. */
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

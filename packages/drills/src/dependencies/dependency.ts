import { takeTurn, type Cluster } from "@tidemark/cluster";
import type { EventOf } from "@tidemark/metadata";
import { holdsText, sleep, type RequestFault } from "@tidemark/runtime";
import type { Tokens } from "../load/tokens.ts";

/** An app that retries in a tight loop would fill the timeline. Past so many, a fault's refusals are told now and then. */
const [ALWAYS_TOLD, TOLD_EVERY_MS] = [20, 1000];
/** Such a loop would fill the memory too. Failures of the same tokens that are this close together are kept as one. */
const SAME_FAILURE_MS = 20;

export type FailedMessage = EventOf<"message-failed"> & { readonly tokens: readonly string[] };

/** What becomes of a message. One that is `discarded` was held and never released. */
export type Fate = "passes" | "refused" | "unanswered" | "discarded";

/** What a proxy or an API asks of the drill. */
export interface DependencyGate {
  /** A message is one call, or the bytes that a connection delivers at once. A hold keeps the promise waiting. */
  fateOf(message: string): Promise<Fate>;
  /** Whether a new connection is to be reset at once. */
  refusesConnection(): boolean;
}

/** Something that an app reaches through tidemark: a server behind a proxy, or an API that tidemark plays. */
export class Dependency implements DependencyGate {
  /** How many have come. */
  messages = 0;
  /** Whether any has held a token. Under TLS none does. */
  showsTokens = false;
  readonly failures: FailedMessage[] = [];
  private readonly held = new Set<(fate: Fate) => void>();
  private readonly told = new Map<number, { count: number; time: number }>();
  private readonly unsubscribe: () => void;

  constructor(
    private readonly cluster: Cluster,
    private readonly tokens: Tokens,
    readonly name: string,
    readonly isApi: boolean,
  ) {
    this.unsubscribe = cluster.onEvent((event) => {
      if (event.kind !== "action") return;
      if (event.action === "release") this.endHolds("passes");
      if (event.action === "heal" || event.action === "discard") this.endHolds("discarded");
    });
  }

  async fateOf(message: string): Promise<Fate> {
    const tokens = this.tokens.in(message);
    this.messages++;
    this.showsTokens ||= tokens.length > 0;
    const fault = this.faults.find(
      (one) => holdsText(one, () => message) && (one.times === undefined || takeTurn(this.cluster, one.id)),
    );
    if (fault === undefined) return "passes";
    if (fault.ms === undefined) this.tell(fault, tokens);
    if (fault.effect === "fail") return fault.carriedOut ? "unanswered" : "refused";
    return new Promise((resolve) => {
      const end = (fate: Fate): void => (this.held.delete(end), resolve(fate));
      this.held.add(end);
      if (fault.ms !== undefined) void sleep(this.cluster.env.clock, fault.ms).then(() => end("passes"));
    });
  }

  refusesConnection(): boolean {
    const outage = this.faults.find(
      ({ effect, times, containing, carriedOut }) => effect === "fail" && !(times ?? containing ?? carriedOut),
    );
    if (outage) this.tell(outage, []);
    return outage !== undefined;
  }

  close(): void {
    this.unsubscribe();
    this.endHolds("discarded");
  }

  private get faults(): RequestFault[] {
    return this.cluster.faults().requests.filter(({ to, effect }) => to === this.name && effect !== "release");
  }

  private endHolds(fate: Fate): void {
    for (const end of this.held) end(fate);
  }

  private tell({ id, effect, carriedOut = false }: RequestFault, tokens: readonly string[]): void {
    const time = this.cluster.env.clock.now();
    const facts = { to: this.name, isApi: this.isApi, fault: id, node: "lab", time } as const;
    if (effect === "hold") return this.cluster.report({ kind: "message-held", ...facts });
    const [event, last] = [{ kind: "message-failed", ...facts, carriedOut } as const, this.failures.at(-1)];
    const isSame = last?.fault === id && time - last.time < SAME_FAILURE_MS && last.tokens.join() === tokens.join();
    if (!isSame) this.failures.push({ ...event, tokens });
    const told = this.told.get(id) ?? { count: 0, time };
    if (told.count >= ALWAYS_TOLD && time - told.time < TOLD_EVERY_MS) return;
    this.told.set(id, { count: told.count + 1, time });
    this.cluster.report(event);
  }
}

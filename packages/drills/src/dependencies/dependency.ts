import { takeTurn, type Cluster } from "@tidemark/cluster";
import type { MessageFailure } from "@tidemark/metadata";
import { holdsText, type RequestFault } from "@tidemark/runtime";
import type { Tokens } from "../load/tokens.ts";

/**
 * An app that retries in a tight loop would flood the timeline. After this many refusals by one fault, at most one in
 * each interval is reported.
 */
const [ALWAYS_TOLD, TOLD_EVERY_MS] = [20, 1000];
/** A retry loop would fill the memory too, so equal failures that are this close together are stored as one. */
const SAME_FAILURE_MS = 20;
const SERVICE_UNAVAILABLE = 503;

export interface FailedMessage {
  readonly to: string;
  readonly how: MessageFailure;
  /** The tokens that could be read in the message. */
  readonly tokens: readonly string[];
  readonly time: number;
  /** When the failure ended. It differs from `time` only for an outage. */
  until: number;
}

/** What the gate does with a message: it lets the message pass, or fails it in one of several ways. */
type Treatment = "passes" | Exclude<MessageFailure, "outage">;

/** A proxy or an API asks its gate what to do with each message and connection. The gate applies the drill's faults. */
export interface DependencyGate {
  /**
   * A message is one API call, or the bytes that a connection delivers at once. While it is held, the promise waits.
   */
  treatmentOf(message: string): Promise<Treatment>;
  /** Called for each new connection. During an outage it returns a promise, which resolves when the outage ends. */
  outage(): Promise<void> | undefined;
}

/** Something that an app reaches through tidemark: a server behind a proxy, or an API that tidemark plays. */
export class Dependency implements DependencyGate {
  /** How many messages the app has sent to this dependency. */
  messages = 0;
  /** Whether any message has held a token. Under TLS no token can be seen. */
  showsTokens = false;
  readonly failures: FailedMessage[] = [];
  private readonly held = new Set<(treatment: Treatment) => void>();
  private readonly outages: (() => void)[] = [];
  private readonly told = new Map<number, { count: number; time: number }>();
  private readonly unsubscribe: () => void;

  constructor(
    private readonly cluster: Cluster,
    private readonly tokens: Tokens,
    readonly name: string,
    readonly isApi: boolean,
  ) {
    this.unsubscribe = cluster.onEvent((event) => {
      const action = event.kind === "action" && event.action;
      if (action === "release") this.endHolds("passes");
      if (action === "heal" || action === "discard") this.endHolds("reset");
      if (action === "heal") for (const end of this.outages.splice(0)) end();
    });
  }

  async treatmentOf(message: string): Promise<Treatment> {
    const tokens = this.tokens.in(message);
    this.messages++;
    this.showsTokens ||= tokens.length > 0;
    const fault = this.faults.find(
      (one) => holdsText(one, () => message) && (one.times === undefined || takeTurn(this.cluster, one.id)),
    );
    if (fault === undefined) return "passes";
    if (fault.effect === "hold") return this.hold(fault);
    this.keep(fault, this.failureOf(fault), tokens);
    return this.failureOf(fault);
  }

  outage(): Promise<void> | undefined {
    const fault = this.faults.find(
      (one) => one.effect === "fail" && this.failureOf(one) === "reset" && (one.times ?? one.containing) === undefined,
    );
    if (fault === undefined) return undefined;
    const failure = this.keep(fault, "outage", []);
    failure.until = Infinity;
    return new Promise((resolve) => this.outages.push(() => ((failure.until = this.now()), resolve())));
  }

  close(): void {
    this.unsubscribe();
    this.endHolds("reset");
  }

  private get faults(): RequestFault[] {
    return this.cluster.faults().requests.filter(({ to, effect }) => to === this.name && effect !== "release");
  }

  private failureOf({ carriedOut, error }: RequestFault): Exclude<Treatment, "passes"> {
    if (carriedOut) return "unanswered";
    return this.isApi && error !== "reset" ? Number(error ?? SERVICE_UNAVAILABLE) : "reset";
  }

  private hold({ id, ms }: RequestFault): Promise<Treatment> {
    const { cluster } = this;
    if (ms === undefined)
      cluster.report({ kind: "message-held", to: this.name, fault: id, node: "lab", time: this.now() });
    return new Promise((resolve) => {
      const end = (treatment: Treatment): void => (this.held.delete(end), timer?.cancel(), resolve(treatment));
      const timer = ms === undefined ? undefined : cluster.env.clock.setTimer(ms, () => end("passes"));
      this.held.add(end);
    });
  }

  private endHolds(treatment: Treatment): void {
    for (const end of this.held) end(treatment);
  }

  private keep({ id }: RequestFault, how: MessageFailure, tokens: readonly string[]): FailedMessage {
    const [time, to, last] = [this.now(), this.name, this.failures.at(-1)];
    const isSame = last?.how === how && time - last.time < SAME_FAILURE_MS && last.tokens.join() === tokens.join();
    if (!isSame) this.failures.push({ to, how, tokens, time, until: time });
    const told = this.told.get(id) ?? { count: 0, time };
    if (told.count < ALWAYS_TOLD || time - told.time >= TOLD_EVERY_MS) {
      this.told.set(id, { count: told.count + 1, time });
      this.cluster.report({ kind: "message-failed", to, how, fault: id, node: "lab", time });
    }
    return this.failures.at(-1)!;
  }

  private now(): number {
    return this.cluster.env.clock.now();
  }
}

// The gate stands between a broker's port and the broker. It holds, fails or reports the requests that a fault names.
import type { Emit, MetadataImage } from "@tidemark/metadata";
import { inMemory } from "@tidemark/runtime";
import type { Environment, FaultSwitch, FramePart, RequestFault, Socket, SocketEvents } from "@tidemark/runtime";
import { factsOf, readRequest, touches, type ArrivedRequest } from "./read-request.ts";
import { refusalOf, type RequestRefusal } from "./refusal.ts";
import { RequestWatch } from "./request-watch.ts";

/** The gate stops reading a connection once this many bytes of its requests are waiting. */
const MAX_WAITING_BYTES = 8 << 20;

interface Gate {
  readonly broker: number;
  readonly faults: FaultSwitch;
  readonly emit: Emit;
  /** The broker's metadata, once it has any. The gate needs it because newer requests name a topic only by its id. */
  metadata(): MetadataImage | undefined;
  /** Asks the process that runs the cluster whether a fault with `times` may touch one more request. */
  takeTurn(fault: number): Promise<boolean>;
}

/** Puts a gate in front of a broker's port, so that the broker's own code knows nothing of request faults. */
export function gatedEnvironment(env: Environment, gate: Gate): Environment {
  let connections = 0;
  return {
    ...env,
    network: {
      connect: (address, options) => env.network.connect(address, options),
      listen: (address, limits, accept) =>
        env.network.listen(address, limits, (socket) => accept(new GatedSocket(socket, gate, ++connections))),
    },
  };
}

/** A connection whose requests pass the gate in order, so that a held request keeps back all that follow it. */
class GatedSocket implements Socket {
  private events!: SocketEvents;
  private readonly waiting: Buffer[] = [];
  private waitingBytes = 0;
  /** What the first waiting request waits for: the end of this hold, or the answer of `takeTurn`. */
  private awaits: RequestFault | "turn" | undefined;
  /** The faults that were given no turn for the first waiting request, and so let it pass. */
  private readonly spent = new Set<number>();
  /** The refused requests whose responses are still to be replaced, by correlation id. */
  private readonly refusals = new Map<number, RequestRefusal>();
  private isPaused = false;
  private isPassing = false;
  /**
   * This is set once the client has closed the connection. The broker is told only after every waiting request has
   * passed, because a broker drops the requests of a closed connection that it has not begun.
   */
  private ending: { reason: string | undefined } | undefined;
  private readonly watch: RequestWatch;
  private readonly unwatch: () => void;

  constructor(
    private readonly inner: Socket,
    private readonly gate: Gate,
    number: number,
  ) {
    this.watch = new RequestWatch(gate.emit, number);
    this.unwatch = gate.faults.watch(() => this.checkHold());
  }

  get peerHost(): string | undefined {
    return this.inner.peerHost;
  }

  get connectionId(): number | undefined {
    return this.inner.connectionId;
  }

  on(events: SocketEvents): void {
    this.events = events;
    this.inner.on({
      frame: (frame) => {
        if (this.waiting.length === 0 && this.gate.faults.requests().length === 0) return events.frame(frame);
        this.waiting.push(frame);
        this.waitingBytes += frame.length;
        this.pass();
      },
      drain: () => events.drain?.(),
      close: (reason) => {
        this.ending = { reason };
        if (this.waiting.length === 0) this.end();
        else this.pass();
      },
    });
  }

  send(parts: readonly FramePart[]): void {
    if (this.refusals.size === 0 && !this.watch.awaitsAnswers) return this.inner.send(parts);
    const correlationId = inMemory(parts[0]!).readInt32BE();
    const answer = this.refusals.get(correlationId)?.answer?.(parts) ?? parts;
    this.refusals.delete(correlationId);
    this.watch.seeAnswer(correlationId, answer);
    this.inner.send(answer);
  }

  congested(): boolean {
    return this.ending === undefined && this.inner.congested();
  }

  pause(): void {
    this.isPaused = true;
    this.inner.pause();
  }

  resume(): void {
    this.isPaused = false;
    this.pass();
  }

  close(): void {
    [this.waiting.length, this.waitingBytes, this.awaits] = [0, 0, undefined];
    this.inner.close();
    if (this.ending) queueMicrotask(() => this.end());
  }

  private pass(): void {
    if (this.isPassing) return;
    this.isPassing = true;
    while (this.waiting.length > 0 && this.awaits === undefined && !this.isPaused) this.inspect(this.waiting[0]!);
    this.isPassing = false;
    if (this.isPaused) return;
    if (this.ending && this.waiting.length === 0) this.end();
    else if (this.waitingBytes > MAX_WAITING_BYTES) this.inner.pause();
    else this.inner.resume();
  }

  private inspect(frame: Buffer): void {
    const { faults } = this.gate;
    const request = readRequest(frame, this.gate.metadata());
    const fault = request && this.faultsOn(request).find(({ id, effect }) => effect !== "watch" && !this.spent.has(id));
    if (!fault) return this.deliver(frame, request);
    if (fault.times === undefined) return this.apply(fault, request, frame);
    this.awaits = "turn";
    void this.gate.takeTurn(fault.id).then((isGiven) => {
      if (this.awaits !== "turn") return;
      this.awaits = undefined;
      const hasEnded = fault.effect === "hold" && !faults.requests().some(({ id }) => id === fault.id);
      if (isGiven && !hasEnded) this.apply(fault, request, frame);
      else this.spent.add(fault.id);
      this.checkHold();
      this.pass();
    });
  }

  private faultsOn(request: ArrivedRequest): RequestFault[] {
    return this.gate.faults.requests().filter((fault) => touches(fault, this.gate.broker, request));
  }

  private apply(fault: RequestFault, request: ArrivedRequest, frame: Buffer): void {
    if (fault.effect === "fail") return this.refuse(fault, request, frame);
    this.gate.emit({ kind: "request-held", ...factsOf(request), fault: fault.id });
    this.awaits = fault;
  }

  private refuse(fault: RequestFault, request: ArrivedRequest, frame: Buffer): void {
    const { id, error, carriedOut } = fault;
    this.gate.emit({ kind: "request-failed", ...factsOf(request), fault: id, error: error!, carriedOut });
    const refusal = refusalOf(fault, request, frame);
    if (refusal === undefined) return this.close();
    if (refusal.answer) this.refusals.set(request.header.correlationId, refusal);
    this.deliver(refusal.forBroker, request);
  }

  /** Takes the first waiting request, `request`, off the queue, and gives the broker `frame` in its place. */
  private deliver(frame: Buffer, request: ArrivedRequest | undefined): void {
    const watch = request && this.faultsOn(request).find(({ effect }) => effect === "watch");
    if (watch) this.watch.see(request, watch);
    this.waitingBytes -= this.waiting.shift()!.length;
    this.spent.clear();
    this.events.frame(frame);
  }

  /** Delivers a held request if its hold is released. If the hold is gone, closes the connection, which discards it. */
  private checkHold(): void {
    const { awaits } = this;
    if (typeof awaits !== "object") return;
    const hold = this.gate.faults.requests().find(({ id, round }) => id === awaits.id && round === awaits.round);
    if (hold === undefined) return this.close();
    if (hold.effect !== "release") return;
    this.awaits = undefined;
    this.pass();
  }

  private end(): void {
    const { ending } = this;
    this.ending = undefined;
    this.unwatch();
    if (ending) this.events.close(ending.reason);
  }
}

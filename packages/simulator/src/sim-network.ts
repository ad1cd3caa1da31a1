import { formatAddress, inMemory, RoutineError } from "@tidemark/runtime";
import type { Address, FramePart, Network, Socket, SocketEvents } from "@tidemark/runtime";
import type { Dice } from "./dice.ts";
import type { Scheduler } from "./scheduler.ts";
import type { SimProcess } from "./sim-process.ts";

const CLOSE = Symbol("close");

/** One end of a connection. Like TCP it delivers in order, and what was sent before a close still arrives. */
class SimSocket implements Socket {
  peer!: SimSocket;
  private events: SocketEvents | undefined;
  private readonly inbox: (Buffer | typeof CLOSE)[] = [];
  private paused = false;
  private closed = false;
  private lastArrival = 0;
  private readonly onExit = (): void => this.close();

  constructor(
    private readonly network: SimNetwork,
    private readonly owner: SimProcess,
    readonly connectionId: number,
  ) {
    owner.onExit.add(this.onExit);
    network.sockets.add(this);
  }

  on(events: SocketEvents): void {
    this.events = events;
    if (this.inbox.length > 0) this.owner.at(0, () => this.deliver());
  }

  send(parts: readonly FramePart[]): void {
    // The peer gets a copy, as on a real network, because a leader writes offsets into the batches that it receives.
    if (!this.closed) this.peer.arrive(Buffer.concat(parts.map(inMemory)));
  }

  congested(): boolean {
    return false;
  }

  pause(): void {
    this.paused = true;
  }

  resume(): void {
    if (!this.paused) return;
    this.paused = false;
    if (this.inbox.length > 0) this.owner.at(0, () => this.deliver());
  }

  close(): void {
    if (this.closed) return;
    this.peer.arrive(CLOSE);
    this.abort();
  }

  /** Drops whatever is on its way here. */
  abort(): void {
    if (this.closed) return;
    this.closed = true;
    this.owner.onExit.delete(this.onExit);
    this.network.sockets.delete(this);
    this.inbox.splice(0, Infinity, CLOSE);
    this.owner.at(0, () => this.deliver());
  }

  arrive(item: Buffer | typeof CLOSE): void {
    this.lastArrival = Math.max(this.lastArrival, this.network.arrivalTime());
    this.owner.at(this.lastArrival, () => {
      if (this.closed) return;
      this.inbox.push(item);
      this.deliver();
    });
  }

  private deliver(): void {
    while (this.events && this.inbox.length > 0 && (!this.paused || this.closed)) {
      const item = this.inbox.shift()!;
      if (item !== CLOSE) this.events.frame(item);
      else if (this.closed) this.events.close();
      else this.abort();
    }
  }
}

/** Every connection in a simulation. */
export class SimNetwork {
  readonly sockets = new Set<SimSocket>();
  /** The chance that a message is held up, for anything up to a second. */
  turbulence = 0;
  private readonly listeners = new Map<number, { owner: SimProcess; accept: (socket: Socket) => void }>();
  private nextPort = 9092;
  private connections = 0;

  constructor(
    private readonly scheduler: Scheduler,
    private readonly dice: Dice,
  ) {}

  freePort(): number {
    return this.nextPort++;
  }

  arrivalTime(): number {
    const held = this.turbulence > 0 && this.dice.chance(this.turbulence);
    return this.scheduler.now + (held ? this.dice.anyScale(2, 1000) : this.dice.between(0.1, 0.5));
  }

  /** Breaks one connection at both ends, losing what was in flight. */
  resetAny(): void {
    if (this.sockets.size === 0) return;
    const socket = this.dice.pick([...this.sockets]);
    socket.abort();
    socket.peer.abort();
  }

  of(owner: SimProcess): Network {
    return {
      connect: (address) =>
        new Promise((resolve, reject) =>
          owner.at(this.arrivalTime(), () => this.connect(owner, address, resolve, reject)),
        ),
      listen: async ({ host, port: wanted }, _limits, accept) => {
        const port = wanted || this.freePort();
        const close = (): void => {
          if (this.listeners.get(port)?.owner === owner) this.listeners.delete(port);
        };
        this.listeners.set(port, { owner, accept });
        owner.onExit.add(close);
        return { address: { host, port }, close };
      },
    };
  }

  private connect(
    owner: SimProcess,
    address: Address,
    resolve: (socket: Socket) => void,
    reject: (error: Error) => void,
  ): void {
    const listener = this.listeners.get(address.port);
    if (listener === undefined) return reject(new RoutineError(`connect ECONNREFUSED ${formatAddress(address)}`));
    // The kernel completes the handshake, so even a paused process can be connected to.
    const id = ++this.connections;
    const [near, far] = [new SimSocket(this, owner, id), new SimSocket(this, listener.owner, id)];
    [near.peer, far.peer] = [far, near];
    listener.owner.at(0, () => listener.accept(far));
    resolve(near);
  }
}

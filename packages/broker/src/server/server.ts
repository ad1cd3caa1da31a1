import type { Api } from "@tidemark/protocol";
import { every, type Address, type Listener, type Timer } from "@tidemark/runtime";
import { ClientConnection, type ConnectionHost } from "./client-connection.ts";
import type { BrokerServices } from "./broker-services.ts";
import type { Handler, RequestObserver } from "./handler.ts";

/** Listens on the broker's Kafka port, and closes connections that stay idle. */
export class Server implements ConnectionHost {
  readonly handlers: ReadonlyMap<number, Handler>;
  readonly servedApis: readonly Api[];
  readonly connections = new Set<ClientConnection>();
  isOpen = false;
  unsentBytes = 0;
  private listener: Listener | undefined;
  private idleTimer: Timer | undefined;

  constructor(
    readonly broker: BrokerServices,
    handlers: readonly Handler[],
    readonly observe?: RequestObserver,
  ) {
    this.handlers = new Map(handlers.map((handler) => [handler.api.key, handler]));
    this.servedApis = handlers.map(({ api }) => api);
  }

  get address(): Address {
    return this.listener!.address;
  }

  async listen(address: Address): Promise<Address> {
    const { env, config } = this.broker;
    const limits = {
      maxFrameBytes: config["socket.request.max.bytes"],
      maxPartialBytes: config["queued.max.request.bytes"],
      maxConnections: config["max.connections"],
    };
    this.listener = await env.network.listen(address, limits, (socket) => {
      this.connections.add(new ClientConnection(this, socket));
    });
    const maxIdleMs = config["connections.max.idle.ms"];
    if (maxIdleMs < 0) return this.address;
    this.idleTimer = every(env.clock, Math.max(1, maxIdleMs / 4), () => {
      const cutoff = env.clock.monotonic() - maxIdleMs;
      for (const connection of this.connections) if (connection.lastActiveAt < cutoff) connection.close();
    });
    return this.address;
  }

  /** Begins to serve. Requests that arrived earlier have been waiting for this. */
  open(): void {
    this.isOpen = true;
    for (const connection of this.connections) connection.pump();
  }

  close(): void {
    this.isOpen = false;
    this.idleTimer?.cancel();
    for (const connection of this.connections) connection.close();
    this.listener?.close();
  }
}

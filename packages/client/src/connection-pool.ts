import { formatAddress, type Address, type Environment } from "@tidemark/runtime";
import { Connection, ConnectionError } from "./connection.ts";
import type { ConnectionConfig } from "./options.ts";

// Kafka's socket.connection.setup.timeout.ms.
const CONNECT_TIMEOUT_MS = 10_000;

/** At most one connection to each address, opened when it is first needed and again after it closes. */
export class ConnectionPool {
  private readonly open = new Map<string, Connection>();
  private readonly opening = new Map<string, Promise<Connection>>();
  private closed = false;

  constructor(
    private readonly env: Environment,
    private readonly config: ConnectionConfig,
  ) {}

  async get(address: Address, timeoutMs = this.config["request.timeout.ms"]): Promise<Connection> {
    const name = formatAddress(address);
    const connection = this.open.get(name);
    if (connection && !connection.closed) return connection;
    if (this.closed) throw new ConnectionError("The client is closed", "not-sent");
    if (!this.opening.has(name)) this.opening.set(name, this.dial(name, address, timeoutMs));
    return this.opening.get(name)!;
  }

  hangUp(): void {
    for (const connection of this.open.values()) connection.close("the client is closing");
  }

  close(): void {
    this.closed = true;
    this.hangUp();
  }

  private async dial(name: string, address: Address, timeoutMs: number): Promise<Connection> {
    const options = { clientId: this.config["client.id"], timeoutMs: Math.min(timeoutMs, CONNECT_TIMEOUT_MS) };
    const connection = await Connection.open(this.env, address, options).finally(() => this.opening.delete(name));
    this.open.set(name, connection);
    if (this.closed) connection.close();
    return connection;
  }
}

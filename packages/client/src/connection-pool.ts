import { ApiVersions } from "@tidemark/protocol";
import { formatAddress, type Address, type Environment } from "@tidemark/runtime";
import { Connection, ConnectionError } from "./connection.ts";
import type { ConnectionConfig } from "./options.ts";
import type { KnownVersions } from "./versions.ts";

// This is the default of Kafka's socket.connection.setup.timeout.ms.
const CONNECT_TIMEOUT_MS = 10_000;
const NO_TIMEOUT_MS = 2 ** 31 - 1;

/** At most one connection to each address, opened when it is first needed and again after it closes. */
export class ConnectionPool {
  private readonly open = new Map<string, Connection>();
  private readonly opening = new Map<string, Promise<Connection>>();
  private closed = false;

  constructor(
    private readonly env: Environment,
    private readonly config: ConnectionConfig,
    private readonly versions: KnownVersions,
  ) {}

  async get(address: Address, timeoutMs = this.config["request.timeout.ms"]): Promise<Connection> {
    const name = formatAddress(address);
    const connection = this.open.get(name);
    if (connection && !connection.closed && !this.opening.has(name)) return connection;
    if (this.closed) throw new ConnectionError("The client is closed", "not-sent");
    if (!this.opening.has(name)) {
      this.opening.set(
        name,
        this.dial(name, address, timeoutMs).finally(() => this.opening.delete(name)),
      );
    }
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
    const connection = await Connection.open(this.env, address, options);
    this.open.set(name, connection);
    if (this.closed) connection.close();
    else await this.negotiate(name, connection, timeoutMs);
    return connection;
  }

  /**
   * Asks the broker which versions of each request it serves. Every new connection asks, since the broker may have been
   * upgraded, but only a client's first connection waits for the answer. Later ones use the versions that are already
   * known. If those are wrong, the broker still answers this request before it hangs up, so the retry uses the right
   * versions.
   */
  private async negotiate(name: string, connection: Connection, timeoutMs: number): Promise<void> {
    const mustWait = this.versions.of(name) === undefined;
    const learnt = connection
      .request(ApiVersions, {}, mustWait ? timeoutMs : NO_TIMEOUT_MS)
      .then((answer) => this.versions.learn(name, answer));
    connection.chooseVersion = (api) => this.versions.of(name)!(api);
    // If the connection fails, the requests behind this one report it.
    if (!mustWait) return void learnt.catch(() => {});
    await learnt.catch((error: unknown) => {
      if (!(error instanceof ConnectionError) || error.reason === "timed-out" || this.closed) throw error;
      const hint = "A Kafka older than 0.10 hangs up like this";
      throw new ConnectionError(`${error.message}. ${hint}`, "not-sent");
    });
  }
}

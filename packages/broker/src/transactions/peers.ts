import { Connection, ConnectionError } from "@tidemark/client";
import { brokerClientId, type MetadataImage } from "@tidemark/metadata";
import type { Api, Decoded, Encodable, Fields } from "@tidemark/protocol";
import type { Environment } from "@tidemark/runtime";

const TIMEOUT_MS = 10_000;

export interface PeerContext {
  readonly id: number;
  readonly env: Environment;
  readonly metadata: MetadataImage;
}

/**
 * Keeps one connection to each broker, this one included. A cut or delayed link affects them as it does a follower's.
 */
export class Peers {
  private readonly connections = new Map<number, Promise<Connection | undefined>>();
  private closed = false;

  constructor(private readonly context: PeerContext) {}

  /** Resolves with undefined if no answer came. The broker may have acted all the same. */
  async ask<Req extends Fields, Res extends Fields>(
    broker: number,
    api: Api<Req, Res>,
    request: Encodable<Req>,
  ): Promise<Decoded<Res> | undefined> {
    if (this.closed || !this.context.metadata.brokers.has(broker)) return undefined;
    if (!this.connections.has(broker)) this.connections.set(broker, this.connect(broker));
    const connection = await this.connections.get(broker);
    return connection?.request(api, request, TIMEOUT_MS, api.maxVersion).catch(ifUnanswered);
  }

  /**
   * Closes the connections to fenced brokers. A request that waits for one then fails at once, and can go to the new
   * leader without waiting for its time-out.
   */
  reconcile(): void {
    for (const [broker, opening] of this.connections) {
      if (!this.closed && this.context.metadata.brokers.get(broker)?.fenced === false) continue;
      this.connections.delete(broker);
      void opening.then((connection) => connection?.close());
    }
  }

  close(): void {
    this.closed = true;
    this.reconcile();
  }

  private connect(broker: number): Promise<Connection | undefined> {
    const { env, metadata, id } = this.context;
    const { host, port } = metadata.brokers.get(broker)!;
    const options = { peer: broker, timeoutMs: TIMEOUT_MS, clientId: brokerClientId(id) };
    const forget = (): void => {
      if (this.connections.get(broker) === opening) this.connections.delete(broker);
    };
    const opening: Promise<Connection | undefined> = Connection.open(env, { host, port }, options)
      .catch(ifUnanswered)
      .then((connection) => {
        if (connection === undefined || connection.closed) forget();
        else connection.onChange = () => connection.closed && forget();
        return connection;
      });
    return opening;
  }
}

function ifUnanswered(error: unknown): undefined {
  if (error instanceof ConnectionError) return undefined;
  throw error;
}

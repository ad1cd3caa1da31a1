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

/** One connection to each broker, this one included. Link faults act on them as on a follower's. */
export class Peers {
  private readonly connections = new Map<number, Promise<Connection | undefined>>();
  private closed = false;

  constructor(private readonly context: PeerContext) {}

  /** Undefined if no answer came. The broker may have acted all the same. */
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

  /** A fenced broker leads nothing any more, so what waits for it is asked of its successor without a time-out. */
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

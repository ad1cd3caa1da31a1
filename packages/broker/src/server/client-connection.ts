import { encodeResponse, isProduceRequest, Produce, type Api } from "@tidemark/protocol";
import { background, type FramePart, type Socket } from "@tidemark/runtime";
import type { FetchSession } from "../replication/fetch-session.ts";
import type { BrokerServices } from "./broker-services.ts";
import type { Handler, RequestConnection, RequestObserver } from "./handler.ts";
import { readRequest, type ServedRequest } from "./read-request.ts";

const MAX_PIPELINED = 64;
// The most bytes of unread responses that a broker holds for all its clients. Past it, a fetch returns only one batch.
const MAX_UNSENT_BYTES = 128 << 20;

/** What the connections of one port share. */
export interface ConnectionHost {
  readonly broker: BrokerServices;
  readonly handlers: ReadonlyMap<number, Handler>;
  readonly servedApis: readonly Api[];
  readonly observe?: RequestObserver;
  readonly connections: Set<ClientConnection>;
  readonly isOpen: boolean;
  unsentBytes: number;
}

/**
 * Handles one client's requests, and answers them in order. As in Kafka each request waits for the one before it,
 * except that produce requests are appended in order and then wait for replication together.
 */
export class ClientConnection implements RequestConnection {
  closed = false;
  lastActiveAt: number;
  fetchSession: FetchSession | undefined;
  private readonly backlog: Buffer[] = [];
  private readonly inFlight: ServedRequest[] = [];
  private unsentBytes = 0;
  private clientId: string | null = null;

  constructor(
    private readonly server: ConnectionHost,
    private readonly socket: Socket,
  ) {
    this.lastActiveAt = server.broker.env.clock.monotonic();
    socket.on({
      frame: (frame) => {
        if (this.closed) return;
        this.backlog.push(frame);
        this.fetchSession?.news.notify();
        this.pump();
      },
      drain: () => {
        this.setUnsent(0);
        this.pump();
      },
      close: (problem) => this.close(problem),
    });
  }

  get peerHost(): string | undefined {
    return this.socket.peerHost;
  }

  get hasBacklog(): boolean {
    return this.backlog.length > 0;
  }

  get responseBudget(): number {
    return MAX_UNSENT_BYTES - this.server.unsentBytes;
  }

  /**
   * Starts every request that need not wait. While a request must wait, the socket is not read, which slows the client
   * down.
   */
  pump(): void {
    while (this.backlog.length > 0 && this.server.isOpen && !this.socket.congested()) {
      const bothProduce = isProduceRequest(this.backlog[0]!) && this.inFlight[0]?.header.apiKey === Produce.key;
      const mayOverlap = bothProduce && this.inFlight.length < MAX_PIPELINED;
      // While the disk is slow, each client gets only one request in at a time.
      if (this.inFlight.length > 0 && (!mayOverlap || this.server.broker.writeQueue.isWaitingForDisk)) break;
      this.start(this.backlog.shift()!);
    }
    if (this.backlog.length > 0) this.socket.pause();
    else this.socket.resume();
  }

  /** Closes the connection, and logs the `problem` if there is one. */
  close(problem?: string): void {
    if (this.closed) return;
    this.closed = true;
    if (problem) this.server.broker.emit({ kind: "connection-closed", problem, clientId: this.clientId });
    this.backlog.length = 0;
    this.setUnsent(0);
    this.fetchSession?.close();
    this.fetchSession?.news.notify();
    this.server.connections.delete(this);
    this.socket.close();
  }

  private start(frame: Buffer): void {
    const request = readRequest(frame, this.server.handlers);
    if (request.header) this.clientId = request.header.clientId?.slice(0, 200) ?? null;
    if (request.kind === "unreadable") return this.close(request.problem);
    this.inFlight.push(request);
    background(this.server.broker.env, this.answer(request));
  }

  private async answer(request: ServedRequest): Promise<void> {
    const { handler, header, version, body } = request;
    const { broker, observe, servedApis } = this.server;
    const startedAt = (this.lastActiveAt = broker.env.clock.monotonic());
    const response = await handler.handle(broker, body, { header, connection: this, servedApis });
    observe?.(handler.api, body, response, broker.env.clock.monotonic() - startedAt);
    if (this.closed) return;
    const { correlationId } = header;
    request.response = response === undefined ? [] : encodeResponse(handler.api, { version, correlationId }, response);
    while (this.inFlight[0]?.response) this.send(this.inFlight.shift()!.response!);
    this.pump();
  }

  private send(response: FramePart[]): void {
    if (response.length === 0) return;
    this.socket.send(response);
    if (this.socket.congested()) this.setUnsent(response.reduce((sum, part) => sum + part.length, this.unsentBytes));
  }

  private setUnsent(bytes: number): void {
    this.server.unsentBytes += bytes - this.unsentBytes;
    this.unsentBytes = bytes;
  }
}

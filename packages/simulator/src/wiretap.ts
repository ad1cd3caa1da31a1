import { HANDLERS } from "@tidemark/broker";
import type { Controller } from "@tidemark/controller";
import { OBSERVER_CLIENT_ID, type ControllerLink, type Trace, type TraceEvent } from "@tidemark/metadata";
import { decodeResponse, Reader, readRequestBody, readRequestHeader, type Api } from "@tidemark/protocol";
import { inMemory, type Environment, type FramePart, type LinkEnd, type Socket } from "@tidemark/runtime";
import type { SimProcess } from "./sim-process.ts";

/** A request or an answer, on Kafka's protocol or between a broker and the controller. */
export interface WireMessage {
  /** The name of a Kafka request, such as "Fetch", or of a call to the controller, such as "alter-partition". */
  readonly name: string;
  readonly from: LinkEnd;
  readonly to: LinkEnd;
  readonly clientId?: string;
  /** The same object for all the messages of one of Kafka's connections. */
  readonly connection?: object;
  /** For an answer, what it answers. */
  readonly request?: WireMessage;
  /** The gate in front of a broker may change an answer on its way, and `body` then changes with it. */
  body: unknown;
}

export interface WireListener {
  sent(message: WireMessage): void;
  /** Called just before the receiver's own code gets the message. */
  arrived(message: WireMessage): void;
  /** Its connection has ended, or its sender has stopped waiting, before it arrived. */
  dropped(message: WireMessage): void;
  traced(broker: number, event: TraceEvent): void;
}

interface Exchange {
  readonly request: WireMessage;
  readonly api: Api;
  readonly version: number;
  /** The request that the broker was given. The gate hands it a harmless request in place of one that it refuses. */
  served?: { readonly api: Api; readonly version: number };
  answer?: WireMessage;
}

interface Connection {
  readonly broker: number;
  /** By correlation id. */
  readonly exchanges: Map<number, Exchange>;
  /** Whether the client's end is closed. */
  isLeft?: boolean;
}

const APIS = new Map(HANDLERS.map(({ api }) => [api.key, api as Api]));

const joined = (parts: readonly FramePart[]): Buffer => Buffer.concat(parts.map(inMemory));

/**
 * Overhears what the nodes and the clients of a simulated cluster send and receive. It sits between their code and the
 * faults, so a message that a fault holds back counts as still on its way. It draws no random number and sets no timer,
 * so a run goes the same way with it as without.
 */
export class Wiretap {
  private readonly connections = new Map<number, Connection>();
  private readonly brokersByPort = new Map<number, number>();
  private readonly calls = new WeakMap<object, { request: WireMessage; answer?: WireMessage }>();
  private readonly travelling = new WeakSet<WireMessage>();

  constructor(private readonly listener: WireListener) {}

  environment(env: Environment, node: number | "clients", process?: SimProcess): Environment {
    const { network } = env;
    return {
      ...env,
      network: {
        connect: (address, options) =>
          network.connect(address, options).then((socket) => this.dialled(socket, node, address.port, process)),
        listen: (address, limits, accept) => {
          this.brokersByPort.set(address.port, node as number);
          return network.listen(address, limits, (socket) => accept(this.accepted(socket, process!)));
        },
      },
    };
  }

  /** Wraps a broker's link to the controller, and gives the broker a `Trace`. */
  broker(id: number, link: ControllerLink, process: SimProcess): { link: ControllerLink; trace: Trace } {
    const call: ControllerLink["call"] = (name, body, timeoutMs) => {
      if (!process.alive) return link.call(name, body, timeoutMs);
      // Calls are known by their body, and a retry sends the same object again. So each attempt gets a copy.
      const own = { ...body };
      const exchange: { request: WireMessage; answer?: WireMessage } = {
        request: this.send({ name, from: id, to: "controller", body }),
      };
      this.calls.set(own, exchange);
      const end = (): void => {
        process.onExit.delete(end);
        this.calls.delete(own);
        for (const message of [exchange.request, exchange.answer]) if (message) this.drop(message);
      };
      process.onExit.add(end);
      const answered = link.call(name, own, timeoutMs);
      answered.then(() => (exchange.answer && this.arrive(exchange.answer), end()), end);
      return answered;
    };
    return { link: { call }, trace: (event) => this.listener.traced(id, event) };
  }

  controller(controller: Controller): Pick<Controller, "handle"> {
    return {
      handle: (name, body) => {
        const exchange = this.calls.get(body);
        if (exchange) this.arrive(exchange.request);
        const handled = controller.handle(name, body);
        const answer = (response: unknown): void => {
          if (exchange === undefined || !this.calls.has(body)) return;
          const { request } = exchange;
          exchange.answer = this.send({ name, from: "controller", to: request.from, request, body: response });
        };
        handled.then(answer, () => {});
        return handled;
      },
    };
  }

  /** The client's end: it sends requests, and receives answers. */
  private dialled(socket: Socket, from: LinkEnd, port: number, process?: SimProcess): Socket {
    const id = socket.connectionId!;
    const connection: Connection = { broker: this.brokersByPort.get(port)!, exchanges: new Map() };
    this.connections.set(id, connection);
    const close = (): void => {
      process?.onExit.delete(close);
      connection.isLeft = true;
      // The client's requests may still arrive after it has closed. The broker's end drops them when it closes.
      for (const { answer } of connection.exchanges.values()) if (answer) this.drop(answer);
    };
    process?.onExit.add(close);
    return tapped(socket, {
      close,
      send: (frame) => {
        const reader = new Reader(frame);
        const { apiKey, version, correlationId, clientId } = readRequestHeader(reader);
        if (clientId === OBSERVER_CLIENT_ID || process?.alive === false) return void this.connections.delete(id);
        const api = APIS.get(apiKey)!;
        const body = readRequestBody(api, version, reader);
        const message = { name: api.name, from, to: connection.broker, clientId: clientId ?? "", connection, body };
        connection.exchanges.set(correlationId, { request: this.send(message), api, version });
        if (!this.connections.has(id)) this.drop(message);
      },
      frame: (frame) => {
        const { answer, api, version } = connection.exchanges.get(frame.readInt32BE()) ?? {};
        connection.exchanges.delete(frame.readInt32BE());
        if (answer === undefined) return;
        answer.body = decodeResponse(api!, version!, frame).response;
        this.arrive(answer);
      },
    });
  }

  /** The broker's end: it receives requests, and sends answers. */
  private accepted(socket: Socket, process: SimProcess): Socket {
    const id = socket.connectionId!;
    const connection = this.connections.get(id);
    if (connection === undefined) return socket;
    const close = (): void => {
      process.onExit.delete(close);
      this.connections.delete(id);
      for (const { request } of connection.exchanges.values()) this.drop(request);
    };
    process.onExit.add(close);
    return tapped(socket, {
      close,
      frame: (frame) => {
        const { apiKey, version, correlationId } = readRequestHeader(new Reader(frame));
        const exchange = connection.exchanges.get(correlationId);
        if (exchange === undefined) return;
        exchange.served = { api: APIS.get(apiKey)!, version };
        if ((exchange.request.body as { acks?: number }).acks === 0) connection.exchanges.delete(correlationId);
        this.arrive(exchange.request);
      },
      send: (frame) => {
        const exchange = connection.exchanges.get(frame.readInt32BE());
        if (!exchange?.served || !process.alive) return;
        const { request, api, served } = exchange;
        const body = served.api === api ? decodeResponse(api, served.version, frame).response : undefined;
        exchange.answer = this.send({ ...request, from: request.to, to: request.from, request, body });
        if (connection.isLeft) this.drop(exchange.answer);
      },
    });
  }

  private send(message: WireMessage): WireMessage {
    this.travelling.add(message);
    this.listener.sent(message);
    return message;
  }

  private arrive(message: WireMessage): void {
    if (this.travelling.delete(message)) this.listener.arrived(message);
  }

  private drop(message: WireMessage): void {
    if (this.travelling.delete(message)) this.listener.dropped(message);
  }
}

function tapped(socket: Socket, tap: Record<"send" | "frame", (frame: Buffer) => void> & { close(): void }): Socket {
  return {
    on: (events) =>
      socket.on({
        frame: (frame) => (tap.frame(frame), events.frame(frame)),
        drain: () => events.drain?.(),
        close: (reason) => (tap.close(), events.close(reason)),
      }),
    send: (parts) => (tap.send(joined(parts)), socket.send(parts)),
    congested: () => socket.congested(),
    pause: () => socket.pause(),
    resume: () => socket.resume(),
    close: () => socket.close(),
  };
}

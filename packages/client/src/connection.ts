import { decodeResponse, encodeRequest, MalformedError } from "@tidemark/protocol";
import type { Api, Decoded, Encodable, Fields } from "@tidemark/protocol";
import { BadInputError, formatAddress, messageOf } from "@tidemark/runtime";
import type { Address, ConnectOptions, Environment, Socket, Timer } from "@tidemark/runtime";

/** A request got no answer. If it was sent, the broker may have acted on it. */
export class ConnectionError extends Error {
  override readonly name: string = "ConnectionError";

  constructor(
    message: string,
    readonly reason: "not-sent" | "disconnected" | "timed-out",
  ) {
    super(message);
  }
}

interface InFlight {
  readonly timer: Timer;
  readonly answer: (frame: Buffer) => void;
  readonly fail: (error: ConnectionError) => void;
}

/** One connection to a broker. Requests may overlap; Kafka answers them in order. */
export class Connection {
  closed = false;
  /** Called when the connection has closed, or is no longer congested. */
  onChange: (() => void) | undefined;
  private readonly inFlight: InFlight[] = [];
  private nextCorrelationId = 0;

  static async open(
    env: Environment,
    address: Address,
    options: ConnectOptions & { clientId: string },
  ): Promise<Connection> {
    const name = formatAddress(address);
    const socket = await env.network.connect(address, options).catch((error: unknown) => {
      throw new ConnectionError(`Cannot connect to ${name}: ${messageOf(error)}`, "not-sent");
    });
    return new Connection(env, socket, name, options.clientId);
  }

  private constructor(
    private readonly env: Environment,
    private readonly socket: Socket,
    private readonly name: string,
    private readonly clientId: string,
  ) {
    socket.on({
      frame: (frame) => this.receive(frame),
      drain: () => this.onChange?.(),
      close: (reason) => this.close(reason),
    });
  }

  /** Speaks the newest version that tidemark knows, which Kafka 4 serves too. A time-out closes the connection. */
  request<Req extends Fields, Res extends Fields>(
    api: Api<Req, Res>,
    request: Encodable<Req>,
    timeoutMs: number,
    version = api.maxVersion,
  ): Promise<Decoded<Res>> {
    return new Promise((resolve, reject) => {
      const expectedId = this.send(api, request, version);
      const entry: InFlight = {
        timer: this.env.clock.setTimer(timeoutMs, () => this.fail(`no answer within ${timeoutMs} ms`, "timed-out")),
        fail: reject,
        answer(frame) {
          const { correlationId, response } = decodeResponse(api, version, frame);
          if (correlationId !== expectedId) throw new MalformedError("an answer belongs to another request");
          resolve(response);
        },
      };
      this.inFlight.push(entry);
    });
  }

  /** Sends without waiting for an answer, as acks=0 needs. Returns the correlation id. */
  send<Req extends Fields, Res extends Fields>(
    api: Api<Req, Res>,
    request: Encodable<Req>,
    version = api.maxVersion,
  ): number {
    if (this.closed) throw new ConnectionError(`The connection to ${this.name} is closed`, "not-sent");
    const correlationId = this.nextCorrelationId;
    this.nextCorrelationId = (correlationId + 1) % 2 ** 31;
    try {
      this.socket.send(encodeRequest(api, { version, correlationId, clientId: this.clientId }, request));
    } catch (error) {
      if (!(error instanceof MalformedError)) throw error;
      throw new BadInputError(`Kafka's protocol cannot carry this ${api.name} request: ${error.message}. Shorten it.`);
    }
    return correlationId;
  }

  congested(): boolean {
    return this.socket.congested();
  }

  close(why = "it was closed"): void {
    this.fail(why, "disconnected");
  }

  private receive(frame: Buffer): void {
    const oldest = this.inFlight[0];
    if (oldest === undefined) return this.close("an answer came that nothing asked for");
    try {
      oldest.answer(frame);
    } catch (error) {
      if (error instanceof MalformedError) return this.close(error.message);
      throw error;
    }
    this.inFlight.shift();
    oldest.timer.cancel();
  }

  private fail(why: string, reason: ConnectionError["reason"]): void {
    if (this.closed) return;
    this.closed = true;
    this.socket.close();
    for (const { timer, fail } of this.inFlight.splice(0)) {
      timer.cancel();
      fail(new ConnectionError(`Lost the connection to ${this.name}: ${why}`, reason));
    }
    this.onChange?.();
  }
}

import { decodeResponse, encodeRequest, MalformedError } from "@tidemark/protocol";
import type { Api, Decoded, Encodable, Fields } from "@tidemark/protocol";
import { BadInputError, ExplainedError, formatAddress, messageOf, RoutineError } from "@tidemark/runtime";
import type { Address, ConnectOptions, Environment, Socket, Timer } from "@tidemark/runtime";

/** A request got no answer. If it was sent, the broker may have acted on it. */
export class ConnectionError extends RoutineError {
  override readonly name: string = "ConnectionError";

  constructor(
    message: string,
    readonly reason: "not-sent" | "disconnected" | "timed-out",
  ) {
    super(message);
  }
}

/** Chooses the version in which to send a request, or throws if there is none. */
export type ChooseVersion = (api: Pick<Api, "key" | "name" | "sends">) => number;

interface InFlight {
  timer: Timer;
  readonly answer: (frame: Buffer) => void;
  readonly fail: (error: ConnectionError) => void;
}

/** One connection to a broker. Requests may overlap; Kafka answers them in order. */
export class Connection {
  closed = false;
  /** Called when the connection has closed, or is no longer congested. */
  onChange: (() => void) | undefined;
  /**
   * By default the newest version is sent, which is right between tidemark's own nodes. A client's `ConnectionPool`
   * replaces this with what it has negotiated.
   */
  chooseVersion: ChooseVersion = ({ sends }) => sends[1];
  /** The time until which a broker that enforces a quota reads nothing more from this connection. */
  throttledUntil = 0;
  private readonly inFlight: InFlight[] = [];
  private nextCorrelationId = 0;

  static async open(
    env: Environment,
    address: Address,
    options: ConnectOptions & { clientId: string },
  ): Promise<Connection> {
    const name = formatAddress(address);
    const socket = await env.network.connect(address, options).catch((error: unknown) => {
      // A network that logs in has already turned its failures into errors with a clear message.
      if (error instanceof ExplainedError || error instanceof ConnectionError) throw error;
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

  /**
   * Sends a request, and resolves with the response. A time-out closes the connection. Time in which the broker
   * throttles the connection does not count towards the time-out.
   */
  request<Req extends Fields, Res extends Fields>(
    api: Api<Req, Res>,
    request: Encodable<Req>,
    timeoutMs: number,
    chosenVersion?: number,
  ): Promise<Decoded<Res>> {
    return new Promise((resolve, reject) => {
      const version = chosenVersion ?? this.chooseVersion(api);
      const { clock } = this.env;
      const expectedId = this.send(api, request, version);
      const expire = (): void => {
        const leftMs = this.throttledUntil + timeoutMs - clock.monotonic();
        if (this.throttledUntil > 0 && leftMs > 0) entry.timer = clock.setTimer(Math.ceil(leftMs), expire);
        else this.fail(`no answer within ${timeoutMs} ms`, "timed-out");
      };
      const entry: InFlight = {
        timer: clock.setTimer(timeoutMs, expire),
        fail: reject,
        answer: (frame) => {
          const { correlationId, response } = decodeResponse(api, version, frame);
          if (correlationId !== expectedId) throw new MalformedError("an answer belongs to another request");
          const { throttleTimeMs = 0 } = response as { throttleTimeMs?: number };
          if (throttleTimeMs > 0) this.throttledUntil = clock.monotonic() + throttleTimeMs;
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
    version = this.chooseVersion(api),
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

import { decodeResponse, encodeRequest, MalformedError } from "@tidemark/protocol";
import type { Api, Decoded, Encodable, Fields } from "@tidemark/protocol";
import { messageOf, withTimeout, type Clock, type Socket, type SocketEvents } from "@tidemark/runtime";
import { ConnectionError } from "../../connection.ts";

// A `Connection` counts up from 0, so an answer with this id is the login's.
const CORRELATION_ID = -1;
// The login is renewed after this share of its session. It is early because a broker hangs up on any request that it
// reads after the session has ended, however long before that the request was sent.
const RENEW_AFTER = 0.5;

interface LoginContext {
  readonly clock: Clock;
  /** HOST:PORT, for messages. */
  readonly name: string;
  readonly clientId: string;
}

/** Logs in, and resolves with the length of the session in milliseconds. Zero means that the session never ends. */
type LogIn = (timeoutMs: number) => Promise<number>;

/** A socket that can send requests of its own between those of its user, so that it can log in again (KIP-368). */
export class LoginSocket implements Socket {
  /** Why the socket closed. It is undefined while the socket is open. */
  closeReason: string | undefined;
  private events: SocketEvents | undefined;
  private asking: { resolve(frame: Buffer): void; reject(error: Error): void } | undefined;
  private session: { renewAt: number; renew: () => Promise<void> } | undefined;
  /** The frames that wait while the socket logs in again, since a broker takes no other request during a login. */
  private held: (readonly Buffer[])[] | undefined;

  constructor(
    private readonly socket: Socket,
    readonly context: LoginContext,
  ) {
    socket.on({
      frame: (frame) => {
        if (this.asking && frame.length >= 4 && frame.readInt32BE() === CORRELATION_ID) this.asking.resolve(frame);
        else if (this.events) this.events.frame(frame);
        else this.fail("an answer came that nothing asked for");
      },
      drain: () => this.events?.drain?.(),
      close: (reason) => {
        this.closeReason ??= reason ?? "it was closed";
        this.asking?.reject(this.lost(this.closeReason, "not-sent"));
        this.events?.close(this.closeReason);
      },
    });
  }

  /** Sends a request of the socket's own. Only one may be under way at a time. Rejects with a `ConnectionError`. */
  async ask<Req extends Fields, Res extends Fields>(
    api: Api<Req, Res>,
    version: number,
    request: Encodable<Req>,
    timeoutMs: number,
  ): Promise<Decoded<Res>> {
    if (this.closeReason !== undefined) throw this.lost(this.closeReason, "not-sent");
    const { clock, clientId } = this.context;
    this.socket.send(encodeRequest(api, { version, correlationId: CORRELATION_ID, clientId }, request));
    const answer = new Promise<Buffer>((resolve, reject) => (this.asking = { resolve, reject }));
    const late = (): Error => this.lost(`no answer within ${timeoutMs} ms`, "timed-out");
    try {
      return decodeResponse(api, version, await withTimeout(clock, timeoutMs, answer, late)).response;
    } catch (error) {
      throw error instanceof MalformedError ? this.lost(error.message, "not-sent") : error;
    } finally {
      this.asking = undefined;
    }
  }

  /** Logs in now, and again before the first request that comes late in a session. */
  async keepLoggedIn(logIn: LogIn, timeoutMs: number): Promise<void> {
    const startedAt = this.context.clock.monotonic();
    const lifetimeMs = await logIn(timeoutMs);
    // A renewal has no time-out, since it may queue behind a request that the broker holds for long, such as a fetch.
    // The request that waits for the renewal has a time-out of its own.
    const renew = (): Promise<void> => this.keepLoggedIn(logIn, Infinity);
    this.session = lifetimeMs > 0 ? { renewAt: startedAt + RENEW_AFTER * lifetimeMs, renew } : undefined;
  }

  on(events: SocketEvents): void {
    this.events = events;
    if (this.closeReason !== undefined) this.context.clock.setTimer(0, () => events.close(this.closeReason));
  }

  send(parts: readonly Buffer[]): void {
    if (this.held) return void this.held.push(parts);
    if (!this.session || this.context.clock.monotonic() < this.session.renewAt) return this.socket.send(parts);
    const held = (this.held = [parts]);
    this.session.renew().then(
      () => {
        this.held = undefined;
        for (const frame of held) this.socket.send(frame);
        this.events?.drain?.();
      },
      // The renewal's error is not reported here. The next connection gets the same refusal, and reports it.
      (error: unknown) => this.fail(messageOf(error)),
    );
  }

  congested(): boolean {
    return this.held !== undefined || this.socket.congested();
  }

  pause(): void {
    this.socket.pause();
  }

  resume(): void {
    this.socket.resume();
  }

  close(): void {
    this.socket.close();
  }

  private fail(why: string): void {
    this.closeReason ??= why;
    this.socket.close();
  }

  private lost(why: string, reason: ConnectionError["reason"]): ConnectionError {
    return new ConnectionError(`Lost the connection to ${this.context.name}: ${why}`, reason);
  }
}

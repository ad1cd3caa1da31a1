import { once } from "node:events";
import { isIP } from "node:net";
import tls from "node:tls";
import type { Address, Socket } from "../environment.ts";
import { RoutineError } from "../errors.ts";
import { MAX_RESPONSE_BYTES } from "./network.ts";
import { TcpSocket } from "./tcp-socket.ts";

export interface TlsOptions {
  readonly context: tls.SecureContext;
  /** The certificate's chain is verified either way. */
  readonly verifyHostName: boolean;
}

/** Why there is no TLS session. `code` is Node's or OpenSSL's. */
export class TlsError extends RoutineError {
  constructor(
    readonly kind: "unreachable" | "timed-out" | "untrusted" | "wrong-host" | "handshake",
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

/** Rejects with a `TlsError`. Nothing is sent to a peer whose certificate fails. */
export async function connectTls({ host, port }: Address, options: TlsOptions, timeoutMs: number): Promise<Socket> {
  const stream = tls.connect({
    host,
    port,
    servername: isIP(host) ? undefined : host,
    secureContext: options.context,
    // This is the default, but unless it is given, NODE_TLS_REJECT_UNAUTHORIZED=0 in the user's shell turns it off.
    rejectUnauthorized: true,
    checkServerIdentity: options.verifyHostName ? tls.checkServerIdentity : () => undefined,
  });
  const socket = new TcpSocket(stream, MAX_RESPONSE_BYTES);
  let isConnected = false;
  stream.once("connect", () => (isConnected = true));
  const late = (): Error =>
    new TlsError(isConnected ? "timed-out" : "unreachable", "ETIMEDOUT", `no answer within ${timeoutMs} ms`);
  const timer = setTimeout(() => stream.destroy(late()), timeoutMs);
  try {
    await once(stream, "secureConnect");
  } catch (error) {
    if (error instanceof TlsError) throw error;
    const { code = "", message, reason = message } = error as NodeJS.ErrnoException & { reason?: string };
    if (code === "ERR_TLS_CERT_ALTNAME_INVALID") throw new TlsError("wrong-host", code, reason);
    throw new TlsError(
      stream.authorizationError ? "untrusted" : isConnected ? "handshake" : "unreachable",
      code,
      reason,
    );
  } finally {
    clearTimeout(timer);
  }
  // Under TLS 1.3 a server judges the client's certificate only after the client has finished its handshake.
  stream.prependListener("error", ({ code }: NodeJS.ErrnoException) => socket.abort(code));
  return socket;
}

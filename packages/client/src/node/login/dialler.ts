import { createSecureContext } from "node:tls";
import { ApiVersions, ErrorCode, SaslHandshake, type Response } from "@tidemark/protocol";
import { formatAddress, type Address, type Environment, type Socket } from "@tidemark/runtime";
import { connectTls, TlsError, type TlsOptions } from "@tidemark/runtime/node";
import { ConnectionError } from "../../connection.ts";
import { KafkaError } from "../../errors.ts";
import { LoginSocket } from "./login-socket.ts";
import type { Credentials } from "./sasl-config.ts";
import { authenticate } from "./sasl.ts";

const PROBE_TIMEOUT_MS = 2000;
const TLS_FAILED = "SSL_AUTHENTICATION_FAILED";
const CERTIFICATE_ALERT = /ALERT_.*(CERTIFICATE|UNKNOWN_CA|ACCESS_DENIED)/;

interface Login {
  readonly clientId: string;
  readonly tls: TlsOptions | undefined;
  readonly sasl: Credentials | undefined;
}

/** Explains the alert with which a broker ended the TLS handshake. `code` is OpenSSL's name for the alert. */
function alertRefusal(name: string, code: string): KafkaError | undefined {
  if (!/^ERR_SSL_.*ALERT/.test(code)) return undefined;
  const wayOut = CERTIFICATE_ALERT.test(code)
    ? "It wants a client certificate from an authority that it trusts. Give one in ssl.keystore.location, or in ssl.certificate.location and ssl.key.location"
    : "Check ssl.enabled.protocols, and whether it wants a client certificate";
  return new KafkaError(TLS_FAILED, `The listener at ${name} refused the TLS handshake (${code}). ${wayOut}.`);
}

function tlsFailure(name: string, { kind, code, message }: TlsError): Error {
  if (kind === "untrusted") {
    const wayOut = /EXPIRED|NOT_YET_VALID/.test(code)
      ? "Check this machine's clock, or have the certificate renewed"
      : "Name the authority that signed it in ssl.truststore.location or ssl.ca.location";
    return new KafkaError(TLS_FAILED, `The certificate of ${name} is not trusted: ${message}. ${wayOut}.`);
  }
  if (kind === "wrong-host") {
    const wayOut = "Use a name that it lists, or accept any with ssl.endpoint.identification.algorithm=none";
    return new KafkaError(
      TLS_FAILED,
      `The certificate of ${name} is for another host name (${message.trim()}). ${wayOut}.`,
    );
  }
  const reason = kind === "timed-out" ? kind : "not-sent";
  return alertRefusal(name, code) ?? new ConnectionError(`Cannot connect to ${name}: ${message}`, reason);
}

/**
 * Opens connections, with TLS and SASL where the login has them. A failure that a retry cannot mend is a `KafkaError`.
 */
export class Dialler {
  /**
   * The addresses at which the last attempt got no connection at all. They are not probed, since a probe would only
   * wait again.
   */
  private readonly unreachable = new Set<string>();

  constructor(
    private readonly env: Environment,
    private readonly login: Login,
  ) {}

  async connect(address: Address, timeoutMs: number): Promise<Socket> {
    const { tls, sasl } = this.login;
    if (!tls && !sasl) return this.open(address, undefined, timeoutMs);
    const { socket, versions } = await this.greet(address, tls, timeoutMs);
    try {
      if (sasl) await socket.keepLoggedIn((withinMs) => authenticate(socket, versions, sasl, withinMs), timeoutMs);
      return socket;
    } catch (error) {
      socket.close();
      throw error;
    }
  }

  /**
   * A listener that expects another security protocol just hangs up. This probes the listener, without sending
   * credentials, and throws an error that names the protocol to use.
   */
  async explainHangUp(address: Address): Promise<void> {
    if (this.unreachable.has(formatAddress(address))) return;
    const { tls, sasl } = this.login;
    const mismatch = (what: string, protocol: string): KafkaError =>
      new KafkaError(
        "SECURITY_PROTOCOL_MISMATCH",
        `The listener at ${formatAddress(address)} ${what}. Set security.protocol=${protocol} in the client's properties (--command-config).`,
      );
    const same = await this.probe(address, tls);
    if (same.kind === "kafka") {
      if (sasl || same.mechanisms.length === 0) return;
      const protocol = `${tls ? "SASL_SSL" : "SASL_PLAINTEXT"}, a mechanism, a user and a password`;
      throw mismatch(`expects a SASL login (${same.mechanisms.join(", ")})`, protocol);
    }
    if (same.kind === "tls") return;
    const other = await this.probe(address, tls ? undefined : { context: createSecureContext(), verifyHostName: true });
    if (other.kind === "silent") return;
    if (!tls) throw mismatch("expects TLS", sasl ? "SASL_SSL" : "SSL or SASL_SSL");
    throw mismatch(
      "does not use TLS",
      other.kind === "kafka" && other.mechanisms.length > 0 ? "SASL_PLAINTEXT" : "PLAINTEXT",
    );
  }

  /** Finds out what a listener speaks. The result is "tls" if it speaks TLS but the handshake failed. */
  private async probe(
    address: Address,
    tls: TlsOptions | undefined,
  ): Promise<{ kind: "kafka"; mechanisms: string[] } | { kind: "tls" } | { kind: "silent" }> {
    let socket: LoginSocket | undefined;
    try {
      ({ socket } = await this.greet(address, tls, PROBE_TIMEOUT_MS));
      // A listener with SASL refuses an unknown mechanism, and lists the mechanisms that it takes.
      const { errorCode, mechanisms } = await socket.ask(SaslHandshake, 1, { mechanism: "" }, PROBE_TIMEOUT_MS);
      return { kind: "kafka", mechanisms: errorCode === ErrorCode.UNSUPPORTED_SASL_MECHANISM ? mechanisms : [] };
    } catch (error) {
      if (socket) return { kind: "kafka", mechanisms: [] };
      return { kind: error instanceof KafkaError ? "tls" : "silent" };
    } finally {
      socket?.close();
    }
  }

  private open(address: Address, tls: TlsOptions | undefined, timeoutMs: number): Promise<Socket> {
    const name = formatAddress(address);
    this.unreachable.delete(name);
    const opening = tls ? connectTls(address, tls, timeoutMs) : this.env.network.connect(address, { timeoutMs });
    return opening.catch((error: unknown) => {
      if (!(error instanceof TlsError) || error.kind === "unreachable") this.unreachable.add(name);
      throw error instanceof TlsError ? tlsFailure(name, error) : error;
    });
  }

  /**
   * Connects and sends ApiVersions, which every listener answers before a login. An answer also shows that the broker
   * has accepted the TLS handshake.
   */
  private async greet(
    address: Address,
    tls: TlsOptions | undefined,
    timeoutMs: number,
  ): Promise<{ socket: LoginSocket; versions: Response<typeof ApiVersions> }> {
    const name = formatAddress(address);
    const raw = await this.open(address, tls, timeoutMs);
    const socket = new LoginSocket(raw, { clock: this.env.clock, name, clientId: this.login.clientId });
    try {
      return { socket, versions: await socket.ask(ApiVersions, 0, {}, timeoutMs) };
    } catch (error) {
      socket.close();
      throw alertRefusal(name, socket.closeReason ?? "") ?? error;
    }
  }
}

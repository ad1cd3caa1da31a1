import { ApiVersions, ErrorCode, SaslAuthenticate, SaslHandshake, type Response } from "@tidemark/protocol";
import { KafkaError } from "../../errors.ts";
import type { LoginSocket } from "./login-socket.ts";
import { prove } from "./mechanisms.ts";
import { MECHANISMS, type Credentials } from "./sasl-config.ts";

function handshakeRefusal(name: string, wanted: string, offered: readonly string[]): KafkaError {
  if (offered.length === 0) {
    const message = `The listener at ${name} does not use SASL. Take SASL out of security.protocol, or name another listener.`;
    return new KafkaError("ILLEGAL_SASL_STATE", message);
  }
  const usable = MECHANISMS.filter((one) => offered.includes(one));
  const wayOut =
    usable.length > 0
      ? `Set sasl.mechanism to ${usable.join(" or ")}`
      : `Name a listener that takes ${MECHANISMS.join(" or ")}`;
  const message = `The listener at ${name} does not take ${wanted}, only ${offered.join(", ")}. ${wayOut}.`;
  return new KafkaError("UNSUPPORTED_SASL_MECHANISM", message);
}

/**
 * Logs in with SASL, and resolves with the length of the session. A refusal is a `KafkaError`, which no client retries.
 */
export async function authenticate(
  socket: LoginSocket,
  { apiKeys }: Response<typeof ApiVersions>,
  credentials: Credentials,
  timeoutMs: number,
): Promise<number> {
  const { mechanism, username, password } = credentials;
  const { name } = socket.context;
  const newest = (key: number): number => apiKeys.find(({ apiKey }) => apiKey === key)?.maxVersion ?? -1;
  if (newest(SaslHandshake.key) < 1) {
    throw new KafkaError(
      "UNSUPPORTED_VERSION",
      `The broker at ${name} is too old: logging in needs Kafka 1.0 or later.`,
    );
  }
  const handshake = await socket.ask(SaslHandshake, 1, { mechanism }, timeoutMs);
  if (handshake.errorCode !== ErrorCode.NONE) {
    const offered = handshake.errorCode === ErrorCode.UNSUPPORTED_SASL_MECHANISM ? handshake.mechanisms : [];
    throw handshakeRefusal(name, mechanism, offered);
  }

  const failure = (why: string): KafkaError =>
    new KafkaError(
      "SASL_AUTHENTICATION_FAILED",
      `Cannot log in to ${name} as ${JSON.stringify(username)} with ${mechanism}. ${why}`,
    );
  const version = Math.max(0, Math.min(SaslAuthenticate.maxVersion, newest(SaslAuthenticate.key)));
  let lifetimeMs = 0;
  const doubt = await prove(credentials, async (message) => {
    const answer = await socket.ask(SaslAuthenticate, version, { authBytes: Buffer.from(message) }, timeoutMs);
    if (answer.errorCode !== ErrorCode.NONE) {
      // A server's plug-in may repeat what it was sent, so its message is shown only if the password is not in it.
      const said = answer.errorMessage?.includes(password) === false ? ` The broker says: ${answer.errorMessage}` : "";
      throw failure(`Check the user name and the password.${said}`);
    }
    lifetimeMs = answer.sessionLifetimeMs;
    return answer.authBytes.toString();
  });
  if (doubt !== undefined) throw failure(`The server cannot be trusted: ${doubt}. Check the address.`);
  return lifetimeMs;
}

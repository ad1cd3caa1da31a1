// What the client says to prove who it is: PLAIN (RFC 4616) and SCRAM (RFC 5802), as Kafka speaks them.
import { createHash, createHmac, pbkdf2, randomBytes } from "node:crypto";
import { promisify } from "node:util";
import type { Credentials } from "./sasl-config.ts";

// The minimum is Kafka's. The maximum limits the work that a server can ask of the client.
const [MIN_ITERATIONS, MAX_ITERATIONS] = [4096, 1_000_000];

/** Sends one message, and resolves with the server's reply. */
export type Say = (message: string) => Promise<string>;

/** Proves who the user is. If the server's side of the exchange cannot be trusted, it resolves with the reason. */
export async function prove(credentials: Credentials, say: Say): Promise<string | undefined> {
  if (credentials.mechanism !== "PLAIN") return scram(credentials, say, randomBytes(24).toString("hex"));
  await say(`\0${credentials.username}\0${credentials.password}`);
  return undefined;
}

const attribute = (message: string, key: string): string =>
  message
    .split(",")
    .find((part) => part.startsWith(`${key}=`))
    ?.slice(2) ?? "";

/** Unlike the RFC, Kafka takes the password's bytes without SASLprep. */
export async function scram(credentials: Credentials, say: Say, nonce: string): Promise<string | undefined> {
  const { mechanism, username, password, isToken } = credentials;
  const [hash, bytes] = mechanism === "SCRAM-SHA-256" ? ["sha256", 32] : ["sha512", 64];
  const hmac = (key: Buffer, text: string): Buffer => createHmac(hash, key).update(text).digest();

  const first = `n=${username.replaceAll("=", "=3D").replaceAll(",", "=2C")},r=${nonce}${isToken ? ",tokenauth=true" : ""}`;
  const challenge = await say(`n,,${first}`);
  const [sharedNonce, iterations] = [attribute(challenge, "r"), Number(attribute(challenge, "i"))];
  if (!sharedNonce.startsWith(nonce)) return "its challenge answers another login";
  if (!Number.isInteger(iterations) || iterations < MIN_ITERATIONS || iterations > MAX_ITERATIONS) {
    return `it asks for ${iterations} iterations, outside ${MIN_ITERATIONS} to ${MAX_ITERATIONS}`;
  }

  const salt = Buffer.from(attribute(challenge, "s"), "base64");
  const salted = await promisify(pbkdf2)(password, salt, iterations, bytes, hash);
  const final = `c=biws,r=${sharedNonce}`;
  const transcript = [first, challenge, final].join();
  const clientKey = hmac(salted, "Client Key");
  const signature = hmac(createHash(hash).update(clientKey).digest(), transcript);
  const proof = Buffer.from(clientKey.map((byte, index) => byte ^ signature[index]!));
  const verdict = await say(`${final},p=${proof.toString("base64")}`);

  // Check the server's signature. Any server can accept a login, but only one that holds this user's credentials can
  // sign.
  const expected = hmac(hmac(salted, "Server Key"), transcript).toString("base64");
  return attribute(verdict, "v") === expected ? undefined : "its signature does not show that it knows this user";
}

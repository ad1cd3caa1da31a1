// The client properties about logging in, in Java's spelling and in librdkafka's.
import { ConfigError } from "@tidemark/metadata";

const USED = [
  "security.protocol",
  "sasl.mechanism",
  "sasl.mechanisms",
  "sasl.jaas.config",
  "sasl.username",
  "sasl.password",
  "ssl.truststore.type",
  "ssl.truststore.location",
  "ssl.truststore.certificates",
  "ssl.ca.location",
  "ssl.ca.pem",
  "ssl.keystore.type",
  "ssl.keystore.location",
  "ssl.keystore.certificate.chain",
  "ssl.keystore.key",
  "ssl.certificate.location",
  "ssl.certificate.pem",
  "ssl.key.location",
  "ssl.key.pem",
  "ssl.key.password",
  "ssl.endpoint.identification.algorithm",
  "ssl.enabled.protocols",
  "enable.ssl.certificate.verification",
] as const;

/**
 * These are accepted and ignored, since a file that works for another client may hold them. A PEM file needs no store
 * password.
 */
const PASSED_OVER = ["ssl.protocol", "ssl.truststore.password", "ssl.keystore.password"] as const;

type LoginName = (typeof USED)[number];
export type LoginOptions = { readonly [Name in LoginName | (typeof PASSED_OVER)[number]]?: string | boolean };

export const isLoginConfig = (name: string): boolean => [...USED, ...PASSED_OVER].some((one) => one === name);

export interface LoginSetting {
  readonly name: LoginName;
  readonly value: string;
}

/**
 * Takes several names for one setting, and returns the one that has a value. Its error quotes no value, since a value
 * may be a secret.
 */
export function oneOf(options: LoginOptions, ...names: LoginName[]): LoginSetting | undefined {
  const given = names.map((name) => ({ name, value: String(options[name] ?? "").trim() }));
  const [first, ...others] = given.filter(({ value }) => value !== "");
  const rival = others.find(({ value }) => value !== first!.value);
  if (rival) throw new ConfigError(rival.name, `${first!.name} and ${rival.name} set the same thing. Keep one.`);
  return first;
}

import { createPrivateKey, X509Certificate, type KeyObject } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { createSecureContext, type SecureContextOptions } from "node:tls";
import { ConfigError } from "@tidemark/metadata";
import type { TlsOptions } from "@tidemark/runtime/node";
import { oneOf, type LoginSetting, type LoginOptions } from "./names.ts";

const MAX_PEM_BYTES = 4 << 20;
const VERSIONS = ["TLSv1.2", "TLSv1.3"] as const;
const PEM_BLOCK = /-----BEGIN ([A-Z0-9 ]+)-----((?:[^-]|-(?!-))*)-----END \1-----/g;

const CONVERT = {
  truststore:
    "keytool -list -rfc -keystore FILE > ca.pem, and set ssl.truststore.type=PEM and ssl.truststore.location=ca.pem",
  keystore:
    "keytool -importkeystore -srckeystore FILE -destkeystore client.p12 -deststoretype PKCS12 (for JKS only), then " +
    "openssl pkcs12 -in client.p12 -out client.pem, and set ssl.keystore.type=PEM, ssl.keystore.location=client.pem and ssl.key.password",
};
type Store = keyof typeof CONVERT;

const notPem = (name: string, what: string, store: Store): ConfigError =>
  new ConfigError(name, `${what}. tidemark reads PEM, and no JKS or PKCS12 store. Convert it: ${CONVERT[store]}.`);

function readPemFiles({ name, value: path }: LoginSetting): string {
  if (path.includes("-----"))
    throw new ConfigError(name, `${name} takes a file's path, but it holds the PEM text itself.`);
  try {
    // librdkafka also takes a folder of certificates.
    const files = statSync(path).isDirectory() ? readdirSync(path).map((file) => join(path, file)) : [path];
    const isSmallFile = (file: string): boolean => {
      const stats = statSync(file, { throwIfNoEntry: false });
      return stats !== undefined && stats.isFile() && stats.size <= MAX_PEM_BYTES;
    };
    const texts = files.filter(isSmallFile).map((file) => readFileSync(file, "latin1"));
    if (texts.length > 0) return texts.join("\n");
  } catch (error) {
    throw new ConfigError(name, `Cannot read ${path} (${(error as NodeJS.ErrnoException).code}). Check ${name}.`);
  }
  throw new ConfigError(name, `${path} is not a file of at most 4 MiB. Check ${name}.`);
}

/**
 * Returns the PEM blocks that have this label. It puts their line breaks back, since a properties file joins continued
 * lines and OpenSSL needs the breaks.
 */
function pemBlocks(given: LoginSetting, label: "CERTIFICATE" | "PRIVATE KEY", store: Store): string[] {
  const isFile = given.name.endsWith(".location");
  const blocks = [...(isFile ? readPemFiles(given) : given.value).matchAll(PEM_BLOCK)];
  const where = isFile ? `${given.value} (${given.name})` : given.name;
  if (blocks.length === 0 && isFile) throw notPem(given.name, `${where} is not PEM`, store);
  const wanted = blocks.filter(([, found]) => found!.endsWith(label));
  if (wanted.length === 0) {
    const hint = isFile ? "Name the file that does." : "End each of its lines but the last with a backslash.";
    throw new ConfigError(given.name, `${where} holds no whole ${label} block. ${hint}`);
  }
  return wanted.map(([whole, found, body]) =>
    // A block with headers is left as it is. Only a key that is encrypted in OpenSSL's old way has them, and such a key
    // comes from a file.
    body!.includes(":")
      ? whole
      : `-----BEGIN ${found}-----\n${body!.replace(/\s/g, "").replace(/.{1,64}/g, "$&\n")}-----END ${found}-----\n`,
  );
}

/** Parses each certificate, to report a damaged one. Node would skip a damaged authority without a word. */
function certificates(given: LoginSetting, store: Store): X509Certificate[] {
  return pemBlocks(given, "CERTIFICATE", store).map((pem) => {
    try {
      return new X509Certificate(pem);
    } catch {
      throw new ConfigError(given.name, `A certificate in ${given.name} is damaged. Copy it again.`);
    }
  });
}

function privateKey(given: LoginSetting, passphrase: string): KeyObject {
  const key = pemBlocks(given, "PRIVATE KEY", "keystore")[0]!;
  try {
    return createPrivateKey({ key, passphrase });
  } catch {
    if (!key.includes("ENCRYPTED"))
      throw new ConfigError(given.name, `The key in ${given.name} is damaged. Copy it again.`);
    const problem = passphrase === "" ? "Set ssl.key.password" : "ssl.key.password does not open it";
    throw new ConfigError("ssl.key.password", `The key in ${given.name} is encrypted. ${problem}.`);
  }
}

function clientCertificate(options: LoginOptions): SecureContextOptions {
  const store = "ssl.keystore.location";
  const chain = oneOf(
    options,
    store,
    "ssl.keystore.certificate.chain",
    "ssl.certificate.location",
    "ssl.certificate.pem",
  );
  const key = oneOf(options, store, "ssl.keystore.key", "ssl.key.location", "ssl.key.pem");
  if (!chain && !key) return {};
  if (!chain || !key) {
    const { name } = (chain ?? key)!;
    const missing = chain
      ? "its key: ssl.keystore.key or ssl.key.location"
      : "its certificate: ssl.keystore.certificate.chain or ssl.certificate.location";
    throw new ConfigError(name, `${name} needs ${missing}.`);
  }
  const certs = certificates(chain, "keystore");
  const opened = privateKey(key, String(options["ssl.key.password"] ?? ""));
  if (!certs[0]!.checkPrivateKey(opened)) {
    throw new ConfigError(
      key.name,
      `The key in ${key.name} does not belong to the first certificate in ${chain.name}.`,
    );
  }
  return { cert: certs.join(""), key: opened.export({ type: "pkcs8", format: "pem" }) };
}

function versions(options: LoginOptions): SecureContextOptions {
  const listed = oneOf(options, "ssl.enabled.protocols")?.value.split(/\s*,\s*/);
  const allowed = VERSIONS.filter((version) => listed?.includes(version) ?? true);
  if (allowed.length > 0) return { minVersion: allowed[0], maxVersion: allowed.at(-1) };
  throw new ConfigError("ssl.enabled.protocols", `ssl.enabled.protocols must include ${VERSIONS.join(" or ")}.`);
}

export function readTlsOptions(options: LoginOptions): TlsOptions {
  for (const store of ["truststore", "keystore"] as const) {
    const type = oneOf(options, `ssl.${store}.type`);
    if (type && type.value.toUpperCase() !== "PEM" && oneOf(options, `ssl.${store}.location`)) {
      throw notPem(type.name, `${type.name} is ${type.value}`, store);
    }
  }
  const verification = oneOf(options, "enable.ssl.certificate.verification");
  if (verification && verification.value.toLowerCase() !== "true") {
    const message = `tidemark always verifies certificates. Leave out ${verification.name}, and name the cluster's authority in ssl.ca.location.`;
    throw new ConfigError(verification.name, message);
  }
  const identification = "ssl.endpoint.identification.algorithm";
  const algorithm = String(options[identification] ?? "https")
    .trim()
    .toLowerCase();
  if (!["https", "none", ""].includes(algorithm)) {
    throw new ConfigError(
      identification,
      `${identification} must be https, or else none or empty to accept any host name.`,
    );
  }
  const trusted = oneOf(
    options,
    "ssl.truststore.location",
    "ssl.truststore.certificates",
    "ssl.ca.location",
    "ssl.ca.pem",
  );
  // "probe" is librdkafka's word for the usual public authorities.
  const ca = trusted && trusted.value !== "probe" ? certificates(trusted, "truststore").map(String) : undefined;
  // Java trusts every certificate in a trust store. OpenSSL would by default go on to look for a self-signed root.
  const settings = {
    ca,
    allowPartialTrustChain: ca !== undefined,
    ...clientCertificate(options),
    ...versions(options),
  };
  try {
    return { context: createSecureContext(settings), verifyHostName: algorithm === "https" };
  } catch (error) {
    const { reason } = error as { reason?: string };
    throw new ConfigError(
      "ssl.keystore.location",
      `OpenSSL refuses the client certificate (${reason}). Ask for a new one.`,
    );
  }
}

import { ConfigError, connectionConfigs } from "@tidemark/metadata";
import { BadInputError, type Environment, type Network } from "@tidemark/runtime";
import { Dialler } from "./dialler.ts";
import { isLoginConfig, oneOf, type LoginOptions } from "./names.ts";
import { readCredentials } from "./sasl-config.ts";
import { readTlsOptions } from "./tls-config.ts";

const PROTOCOLS = ["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"];

function readProtocol(options: LoginOptions, bootstrapServers: string): string {
  const name = "security.protocol";
  const protocol = oneOf(options, name)?.value.toUpperCase() ?? "PLAINTEXT";
  if (!PROTOCOLS.includes(protocol)) throw new ConfigError(name, `${name} must be ${PROTOCOLS.join(" or ")}.`);
  // An address such as SSL://HOST:PORT must never lead to a connection without encryption.
  for (const [, listener] of bootstrapServers.toUpperCase().matchAll(/(?:^|,)\s*(SSL|SASL_SSL|SASL_PLAINTEXT):\/\//g)) {
    if (listener === protocol) continue;
    const wayOut = `Set ${name}=${listener} in the client's properties (--command-config).`;
    throw new BadInputError(`An address starts with ${listener}://, and ${name} is ${protocol}. ${wayOut}`);
  }
  return protocol;
}

/**
 * Takes the login out of a client's options, and returns an environment whose network logs in on each connection. The
 * client itself then knows nothing of TLS or SASL, and never holds a password. Throws a `ConfigError` for a bad option.
 */
export function withLogin<Options extends { readonly bootstrapServers: string; readonly "client.id"?: string }>(
  env: Environment,
  options: Options & LoginOptions,
): [Environment, Options] {
  const protocol = readProtocol(options, String(options.bootstrapServers));
  const dialler = new Dialler(env, {
    clientId: String(options["client.id"] ?? connectionConfigs["client.id"].default),
    sasl: protocol.startsWith("SASL") ? readCredentials(options) : undefined,
    tls: protocol.endsWith("SSL") ? readTlsOptions(options) : undefined,
  });
  const network: Network = {
    ...env.network,
    connect: (address, { timeoutMs }) => dialler.connect(address, timeoutMs),
    explainHangUp: (address) => dialler.explainHangUp(address),
  };
  const rest = Object.entries(options).filter(([name]) => !isLoginConfig(name));
  return [{ ...env, network }, Object.fromEntries(rest) as Options];
}

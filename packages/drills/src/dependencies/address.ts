// Parses the address of a database or other server, in the forms that client libraries take. Only the host, the port
// and any passwords are picked out.
import { passwordsIn, type Address } from "@tidemark/runtime";

/** A URL, a JDBC address, Go's user:password@tcp(host:port)/db, or HOST:PORT alone. */
const AS_URL = /^((?:[a-z][\w+.:-]*:\/\/)?(?:(.*)@(?:\/\/|tcp\()?)?)(\[[\da-f:.]+\]|[\w.-]+):(\d+)([/?;#)].*)?$/is;
/** The pairs of libpq and .NET: host=db port=5432. */
const HOST_PAIR = /(?<=(?:^|[\s;])(?:host|server)=)[\w.-]+(?=$|[\s;])/i;
const PORT_PAIR = /(?<=(?:^|[\s;])port=)\d+(?=$|[\s;])/i;
const MAX_CHARS = 4000;

export const VARIABLE_IN_ADDRESS = /\$\{([A-Z_][A-Z\d_]*)\}/g;

interface ParsedAddress {
  readonly target: Address;
  readonly passwords: readonly string[];
  /** The same address, with another host and port. */
  through(proxy: Address): string;
}

/** Returns undefined unless the text names exactly one host and its port. */
export function parseDependencyAddress(text: string): ParsedAddress | undefined {
  if (text.length > MAX_CHARS) return undefined;
  const [url, before, login, urlHost, urlPort, after = ""] = AS_URL.exec(text) ?? [];
  const [host, port] = url ? [urlHost, Number(urlPort)] : [HOST_PAIR.exec(text)?.[0], Number(PORT_PAIR.exec(text))];
  if (host === undefined || !(port >= 1 && port <= 65_535)) return undefined;
  return {
    target: { host: host.replace(/^\[|\]$/g, ""), port },
    passwords: [...(/(?<=:).+/s.exec(login ?? "") ?? []), ...passwordsIn(url ? after : text)],
    through: (proxy) =>
      url
        ? `${before}${proxy.host}:${proxy.port}${after}`
        : text.replace(HOST_PAIR, proxy.host).replace(PORT_PAIR, String(proxy.port)),
  };
}

/** The message leaves out the address, which may hold a password. */
export const describeBadAddress = (name: string): string =>
  `The address of ${name} must name one host and its port, as postgres://app@127.0.0.1:5432/shop and 127.0.0.1:6379 do.`;

import type { Address } from "./environment.ts";
import { BadInputError } from "./errors.ts";

export function parseAddress(text: string): Address {
  const match = /^(?:\[([\da-f:.]+)\]|([\w.-]+)):(\d{1,5})$/i.exec(text.trim());
  const port = Number(match?.[3]);
  if (!match || port > 65535) {
    throw new BadInputError(`${JSON.stringify(text)} is not an address. Write HOST:PORT, such as 127.0.0.1:9092.`);
  }
  return { host: match[1] ?? match[2]!, port };
}

export function formatAddress({ host, port }: Address): string {
  return host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`;
}

export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(host);
}

import type { StoredRecord } from "@tidemark/protocol";
import type { Environment } from "@tidemark/runtime";

export type Content = Pick<StoredRecord, "key" | "value" | "headers">;

/**
 * What `{id}` stands for, such as "tmk3x90at0n41z": a mark of this run, the topic's number and the record's. No token is
 * part of another, and none comes again in a later run, which a service that remembers its inputs would pass over.
 */
export class Tokens {
  private prefix: string | undefined;

  constructor(private readonly env: Environment) {}

  of(topic: number, id: number): string {
    return `${this.mark()}t${topic}n${id}z`;
  }

  /** A regular expression for this run's tokens, in lower case. */
  get pattern(): string {
    return `${this.mark()}t\\d+n\\d+z`;
  }

  /** The different tokens in a text, in whatever letter case it has them. */
  in(text: string): string[] {
    return [...new Set(text.toLowerCase().match(new RegExp(this.pattern, "g")))];
  }

  inRecord({ key, value, headers }: Content): string[] {
    const parts = [key, value, ...headers.flatMap((header) => [Buffer.from(header.key), header.value])];
    return this.in(parts.map((part) => part?.toString("latin1")).join(" "));
  }

  /** Undefined for another topic's token. */
  idIn(token: string, topic: number): number | undefined {
    const start = `${this.mark()}t${topic}n`;
    return token.startsWith(start) ? Number(token.slice(start.length, -1)) : undefined;
  }

  private mark(): string {
    return (this.prefix ??= `tm${Math.floor(this.env.random() * 36 ** 6)
      .toString(36)
      .padStart(6, "0")}`);
  }
}

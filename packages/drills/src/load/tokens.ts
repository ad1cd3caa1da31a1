import type { StoredRecord } from "@tidemark/protocol";
import type { Environment } from "@tidemark/runtime";

export type RecordContent = Pick<StoredRecord, "key" | "value" | "headers">;

type Part = string | Buffer | null | undefined;

/** A record that is stored, or one that is yet to be sent. */
interface AnyRecord {
  readonly key: Part;
  readonly value: Part;
  readonly headers: readonly { readonly key: string; readonly value: Part }[];
}

const hex = (number: number, digits: number): string => number.toString(16).padStart(digits, "0");

/**
 * Makes and finds tokens. A token identifies one record, wherever an app copies it, and is what `{id}` in a template
 * becomes. "tmk3x90at0n41z" holds a random mark of this run (k3x90a), the topic's index (0) and the record's number
 * (41). No token is part of another. The mark keeps a later run from reusing a token, which a service that remembers
 * its inputs would ignore. `{uuid}` spells the same three numbers as a UUID of version 4.
 */
export class Tokens {
  private marks: { plain: string; uuid: string; search: RegExp } | undefined;

  constructor(private readonly env: Environment) {}

  of(topic: number, id: number): string {
    return `${this.mark().plain}t${topic}n${id}z`;
  }

  uuidOf(topic: number, id: number): string {
    return `${this.mark().uuid}-71de-4${hex(topic, 3)}-8000-${hex(id, 12)}`;
  }

  /** A regular expression for this run's tokens, in lower case. Some stores print a UUID without its dashes. */
  get pattern(): string {
    return this.mark().search.source;
  }

  /** The distinct tokens in a text, in any spelling and letter case. Each is returned as `of` spells it. */
  in(text: string): string[] {
    return [...new Set(this.byLine(text).flat())];
  }

  /** The distinct tokens of each line that has any. The text can be huge, so it is not split into lines first. */
  byLine(text: string): string[][] {
    const lines: Set<string>[] = [];
    let lineEnd = -1;
    for (const { index, 1: topic, 2: id, 3: hexTopic, 4: hexId } of text.matchAll(this.mark().search)) {
      if (index > lineEnd) {
        lines.push(new Set());
        lineEnd = text.includes("\n", index) ? text.indexOf("\n", index) : Infinity;
      }
      lines
        .at(-1)!
        .add(id ? this.of(Number(topic), Number(id)) : this.of(parseInt(hexTopic!, 16), parseInt(hexId!, 16)));
    }
    return lines.map((line) => [...line]);
  }

  inRecord({ key, value, headers }: AnyRecord): string[] {
    const parts = [key, value, ...headers.flatMap((header) => [Buffer.from(header.key), header.value])];
    return this.in(parts.map((part) => part?.toString("latin1")).join(" "));
  }

  /** The numbers of a token's topic and record. */
  numbersIn(token: string): { topic: number; id: number } {
    const [topic, id] = token.slice(this.mark().plain.length + 1, -1).split("n");
    return { topic: Number(topic), id: Number(id) };
  }

  private mark(): NonNullable<typeof this.marks> {
    if (this.marks) return this.marks;
    const number = Math.floor(this.env.random() * 36 ** 6);
    const [plain, uuid] = [`tm${number.toString(36).padStart(6, "0")}`, hex(number, 8)];
    const search = new RegExp(`${plain}t(\\d+)n(\\d+)z|${uuid}-?71de-?4([\\da-f]{3})-?8000-?([\\da-f]{12})`, "gi");
    return (this.marks = { plain, uuid, search });
  }
}

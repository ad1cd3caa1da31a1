import type { TopicSpec } from "../language/schema.ts";
import type { Content, Tokens } from "./tokens.ts";

/** How a topic's records carry their numbers. */
export interface RecordFormat {
  key(id: number): string | undefined;
  value(id: number): string;
  /** What goes into a header where neither key nor value holds the number. */
  label(id: number): string;
  idIn(record: Content): string | Buffer | null | undefined;
}

export const NUMBER_HEADER = "tidemark-number";

/** The values "0", "1" and so on. */
export const PLAIN_NUMBERS: RecordFormat = {
  key: () => undefined,
  value: String,
  label: String,
  idIn: ({ value, headers }) => value ?? headers.find(({ key }) => key === NUMBER_HEADER)?.value,
};

/** `index` is the topic's place in its drill. */
export function templateFormat({ key, value = "{id}" }: TopicSpec, index: number, tokens: Tokens): RecordFormat {
  const label = (id: number): string => tokens.of(index, id);
  return {
    key: (id) => key?.replaceAll("{id}", label(id)),
    value: (id) => value.replaceAll("{id}", label(id)),
    label,
    idIn: (record) =>
      tokens
        .inRecord(record)
        .flatMap((token) => tokens.idIn(token, index) ?? [])[0]
        ?.toString(),
  };
}

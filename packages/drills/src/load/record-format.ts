import { partitionForKey } from "@tidemark/client";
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

const KEYS_PER_PARTITION = 2;

/** A few keys for each partition, in an order that goes round the partitions. */
export function repeatingKeys(partitions: number, template = "{id}"): string[] {
  const keys = new Map<number, string>();
  for (let number = 0; keys.size < partitions * KEYS_PER_PARTITION; number++) {
    const key = template.replaceAll("{id}", `key${number}`);
    let place = partitionForKey(key, partitions);
    while (keys.has(place)) place += partitions;
    if (place < partitions * KEYS_PER_PARTITION) keys.set(place, key);
  }
  return [...keys].sort(([a], [b]) => a - b).map(([, key]) => key);
}

/** `index` is the topic's place in its drill. Given `keys`, the records take those in turn. */
export function templateFormat(
  { key, value = "{id}" }: TopicSpec,
  index: number,
  tokens: Tokens,
  keys?: readonly string[],
): RecordFormat {
  const label = (id: number): string => tokens.of(index, id);
  return {
    key: (id) => keys?.[id % keys.length] ?? key?.replaceAll("{id}", label(id)),
    value: (id) => value.replaceAll("{id}", label(id)),
    label,
    idIn: (record) =>
      tokens
        .inRecord(record)
        .flatMap((token) => tokens.idIn(token, index) ?? [])[0]
        ?.toString(),
  };
}

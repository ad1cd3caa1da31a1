import { partitionForKey } from "@tidemark/client";
import type { Clock } from "@tidemark/runtime";
import { listed } from "../language/app-spec.ts";
import { pairsIn } from "../language/schema-parts.ts";
import type { TopicSpec } from "../language/schema.ts";
import type { RecordContent, Tokens } from "./tokens.ts";

export interface Header {
  readonly key: string;
  readonly value: string;
}

/** Makes the key, value and headers of the record with a given number, and finds that number in a record again. */
export interface RecordFormat {
  key(id: number): string | Buffer | undefined;
  value(id: number): string | Buffer;
  headers(id: number): Header[] | undefined;
  /** The text that identifies the record. It goes into a header if neither the key nor the value holds it. */
  label(id: number): string;
  idIn(record: RecordContent): string | Buffer | null | undefined;
}

export interface TemplateFormat extends RecordFormat {
  /** Which of the topic's `value`s a record has. */
  kindOf(id: number): number;
  /** The tokens of the next record of each kind, from `id` on, in every spelling that an output may use. */
  nextTokens(id: number): string[];
}

export const NUMBER_HEADER = "tidemark-number";

/** The values "0", "1" and so on. */
export const PLAIN_NUMBERS: RecordFormat = {
  key: () => undefined,
  value: String,
  headers: () => undefined,
  label: String,
  idIn: ({ value, headers }) => headers.find(({ key }) => key === NUMBER_HEADER)?.value ?? value,
};

const KEYS_PER_PARTITION = 2;

export const hasToken = (template: string | undefined): boolean => /\{(id|uuid)\}/.test(template ?? "");

/** Whether a key's template gives different records different keys. */
export const variesByRecord = (template: string): boolean => /\{(id|uuid|n)\}/.test(template);

interface Fillings {
  readonly id: string;
  readonly uuid: string;
  readonly n: number;
  now(): number;
}

/** Fills in a template. `{now}` becomes an ISO 8601 time, or milliseconds where it is an unquoted JSON value. */
function fill(template: string, fillings: Fillings): string {
  return template.replace(/(?<=":\s*)\{(now)\}(?=\s*[,}])|\{(id|uuid|n|now)\}/g, (_, bare, name: keyof Fillings) => {
    if (bare) return String(fillings.now());
    // oxlint-disable-next-line no-restricted-globals -- It only spells out the environment's time.
    return name === "now" ? new Date(fillings.now()).toISOString() : String(fillings[name]);
  });
}

/** Finds a few keys for each partition, ordered so that the partitions take turns. The keys hold no token. */
export function repeatingKeys(partitions: number, template = "{id}"): string[] {
  const keys = new Map<number, string>();
  for (let n = 0; keys.size < partitions * KEYS_PER_PARTITION; n++) {
    const uuid = `00000000-0000-4000-8000-${String(n).padStart(12, "0")}`;
    const key = fill(template, { id: `key${n}`, uuid, n, now: () => 0 });
    let place = partitionForKey(key, partitions);
    while (keys.has(place)) place += partitions;
    if (place < partitions * KEYS_PER_PARTITION) keys.set(place, key);
  }
  return [...keys].sort(([a], [b]) => a - b).map(([, key]) => key);
}

export interface TemplateOptions {
  /** The topic's index among the drill's topics. */
  readonly index: number;
  readonly partitions: number;
  /** The records take a few keys in turn. */
  readonly repeatsKeys: boolean;
  readonly tokens: Tokens;
  readonly clock: Clock;
}

export function templateFormat(spec: TopicSpec, options: TemplateOptions): TemplateFormat {
  const { index, partitions, tokens, clock } = options;
  const [values, headers] = [listed(spec.value ?? "{id}"), pairsIn(spec.headers)];
  const keys = options.repeatsKeys ? repeatingKeys(partitions, spec.key) : undefined;
  // The kind changes after each round of the keys or partitions, so that every key and partition gets every kind.
  const round = keys?.length ?? partitions;
  const kindOf = (id: number): number => Math.floor(id / round) % values.length;
  const times: number[] = [];
  const filled = (template: string, n: number): string =>
    fill(template, {
      id: tokens.of(index, n),
      uuid: tokens.uuidOf(index, n),
      n,
      now: () => (times[n] ??= clock.now()),
    });
  const templates = [...values, spec.key, ...headers.flat()].join();
  const spellingsOf = (id: number): string[] => [
    ...(templates.includes("{id}") ? [tokens.of(index, id)] : []),
    ...(templates.includes("{uuid}") ? [tokens.uuidOf(index, id), tokens.uuidOf(index, id).replaceAll("-", "")] : []),
  ];
  return {
    key: (id) => keys?.[id % keys.length] ?? (spec.key === undefined ? undefined : filled(spec.key, id)),
    value: (id) => filled(values[kindOf(id)]!, id),
    headers: (id) => headers.map(([key, template]) => ({ key, value: filled(template, id) })),
    label: (id) => tokens.of(index, id),
    idIn: (record) =>
      tokens
        .inRecord(record)
        .map((token) => tokens.numbersIn(token))
        .find(({ topic }) => topic === index)
        ?.id.toString(),
    kindOf,
    nextTokens: (id) => values.flatMap((_, later) => spellingsOf(id + later * round)),
  };
}

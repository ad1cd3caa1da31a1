import type { FramePart } from "@tidemark/runtime";
import { MalformedError, Reader } from "./reader.ts";
import { Writer } from "./writer.ts";

/** The version of a message. Flexible versions use varint lengths, and end each struct with tagged fields. */
export interface Layout {
  readonly version: number;
  readonly flexible: boolean;
}

interface Presence<Out> {
  readonly from: number;
  readonly tag?: number;
  readonly fallback?: Out;
}

/**
 * One field of a message. It is read as `Out` and written from `In`. A writer may leave out a field with a fallback.
 */
export class Field<Out, In = Out> {
  constructor(
    readonly read: (reader: Reader, layout: Layout) => Out,
    readonly write: (writer: Writer, value: In, layout: Layout) => void,
    readonly presence: Presence<Out> = { from: 0 },
  ) {}

  or(fallback: Out): Field<Out, In | undefined> {
    return this.with({ from: 0, fallback });
  }

  /** Earlier versions lack the field, and read as `fallback`. */
  since(from: number, fallback: Out): Field<Out, In | undefined> {
    return this.with({ from, fallback });
  }

  /** The field is optional, and travels among the tagged fields at the end of its struct. */
  tagged(tag: number): Field<Out | undefined, In | undefined> {
    return this.with({ from: 0, tag });
  }

  /** Only versions below `version` have the field. Call it after `since` if both apply. */
  before(version: number, fallback: Out): Field<Out, In | undefined> {
    return new Field<Out, In>(
      (reader, layout) => (layout.version < version ? this.read(reader, layout) : fallback),
      (writer, value, layout) => layout.version < version && this.write(writer, value, layout),
    ).since(this.presence.from, fallback);
  }

  private with(presence: Presence<Out>): Field<Out, In | undefined> {
    return new Field(this.read, this.write as Field<Out, In | undefined>["write"], presence);
  }
}

type AnyField = { readonly read: (reader: Reader, layout: Layout) => unknown; readonly write: unknown };
export type Fields = Readonly<Record<string, AnyField>>;
type OutOf<F> = F extends { read: (reader: Reader, layout: Layout) => infer Out } ? Out : never;
type InOf<F> = F extends { write: (writer: Writer, value: infer In, layout: Layout) => void } ? In : never;
type Optional<S> = { [K in keyof S]: undefined extends InOf<S[K]> ? K : never }[keyof S];
export type Decoded<S> = { [K in keyof S]: OutOf<S[K]> };
export type Encodable<S> = { [K in Exclude<keyof S, Optional<S>>]: InOf<S[K]> } & { [K in Optional<S>]?: InOf<S[K]> };

const readLength = (reader: Reader, { flexible }: Layout, short = false): number =>
  flexible ? reader.uvarint() - 1 : short ? reader.int16() : reader.int32();

function writeLength(writer: Writer, length: number, { flexible }: Layout, short = false): void {
  if (flexible) writer.uvarint(length + 1);
  else if (short) writer.int16(length);
  else writer.int32(length);
}

function notNull<Out, In>(field: Field<Out | null, In | null>): Field<Out, In> {
  return new Field((reader, layout) => {
    const value = field.read(reader, layout);
    if (value === null) throw new MalformedError("a required field is null");
    return value;
  }, field.write);
}

export const int8 = new Field<number>((r) => r.int8(), (w, value) => w.int8(value)); // prettier-ignore
export const int16 = new Field<number>((r) => r.int16(), (w, value) => w.int16(value)); // prettier-ignore
export const int32 = new Field<number>((r) => r.int32(), (w, value) => w.int32(value)); // prettier-ignore
export const int64 = new Field<number>((r) => r.int64(), (w, value) => w.int64(value)); // prettier-ignore
export const boolean = new Field<boolean>((r) => r.int8() !== 0, (w, value) => w.int8(value ? 1 : 0)); // prettier-ignore

/** The id that Kafka sends where there is no id. */
export const ZERO_UUID = Buffer.alloc(16).toString("base64url");

/** An id of sixteen bytes. It reads as base64url, which is how Kafka prints it. */
export const uuid = new Field<string>(
  (reader) => reader.bytes(16).toString("base64url"),
  (writer, text) => writer.bytes(Buffer.from(text, "base64url")),
);

export const nullableString = new Field<string | null>(
  (reader, layout) => {
    const length = readLength(reader, layout, true);
    if (length > 0x7fff) throw new MalformedError(`a string claims ${length} bytes`);
    if (length === -1) return null;
    const text = reader.utf8(length);
    // A byte that is not UTF-8 reads as U+FFFD, which takes three. The text must still fit when it is written again.
    if (3 * length > 0x7fff && Buffer.byteLength(text) > 0x7fff) throw new MalformedError("a string is not UTF-8");
    return text;
  },
  (writer, text, layout) => {
    const length = text === null ? -1 : Buffer.byteLength(text);
    if (length > 0x7fff) throw new MalformedError(`a string of ${length} bytes is longer than 32767`);
    writeLength(writer, length, layout, true);
    if (text !== null) writer.utf8(text, length);
  },
);
export const string = notNull(nullableString);
/** A message names a topic by its name, and from `version` on by its id. A topic that is made again has a new id. */
export const topicNameOrId = (
  version: number,
): { name: Field<string, string | undefined>; id: Field<string, string | undefined> } => ({
  name: string.before(version, ""),
  id: uuid.since(version, ZERO_UUID),
});

/** A string that later versions may leave out. Null reads as the empty string. */
export const optionalString = new Field<string, string | null>(
  (reader, layout) => nullableString.read(reader, layout) ?? "",
  nullableString.write,
);

/** Null reads as no bytes. Null is never written, because librdkafka cannot parse null records. */
export const bytes = new Field<Buffer, Buffer | readonly FramePart[]>(
  (reader, layout) => {
    const length = readLength(reader, layout);
    return reader.bytes(length === -1 ? 0 : length);
  },
  (writer, value, layout) => {
    const parts = Buffer.isBuffer(value) ? [value] : value;
    const length = parts.reduce((sum, part) => sum + part.length, 0);
    writeLength(writer, length, layout);
    for (const part of parts) writer.bytes(part);
  },
);

export function nullableArray<Out, In>(element: Field<Out, In>): Field<Out[] | null, readonly In[] | null> {
  return new Field(
    (reader, layout) => {
      const count = readLength(reader, layout);
      if (count === -1) return null;
      reader.expectElements(count);
      const values: Out[] = [];
      while (values.length < count) values.push(element.read(reader, layout));
      return values;
    },
    (writer, values, layout) => {
      writeLength(writer, values?.length ?? -1, layout);
      for (const value of values ?? []) element.write(writer, value, layout);
    },
  );
}

export const array = <Out, In>(element: Field<Out, In>): Field<Out[], readonly In[]> => notNull(nullableArray(element));

export const structs = <S extends Fields>(fields: S): Field<Decoded<S>[], readonly Encodable<S>[]> =>
  array(struct(fields));

/** A struct that may be null. A leading byte says whether it is there. */
export function nullableStruct<S extends Fields>(fields: S): Field<Decoded<S> | null, Encodable<S> | null> {
  const present = struct(fields);
  return new Field(
    (reader, layout) => (reader.int8() < 0 ? null : present.read(reader, layout)),
    (writer, value, layout) => {
      writer.int8(value === null ? -1 : 1);
      if (value !== null) present.write(writer, value, layout);
    },
  );
}

/** Calls `found` for each tagged field. The protocol lets a reader skip the tags that it does not know. */
export function readTags(reader: Reader, found?: (tag: number, bytes: Buffer) => void): void {
  const count = reader.uvarint();
  reader.expectElements(count);
  for (let index = 0; index < count; index++) {
    const tag = reader.uvarint();
    const value = reader.bytes(reader.uvarint());
    found?.(tag, value);
  }
}

export function struct<S extends Fields>(fields: S): Field<Decoded<S>, Encodable<S>> {
  type Values = Record<string, unknown>;
  const all = Object.entries(fields as unknown as Record<string, Field<unknown>>).map(([name, field]) => {
    const { from, tag, fallback } = field.presence;
    return { name, read: field.read, write: field.write, from, tag, fallback };
  });
  const plain = all.filter(({ tag }) => tag === undefined);
  const tagged = all.filter(({ tag }) => tag !== undefined);

  const read = (reader: Reader, layout: Layout): Values => {
    // Every field is set, in one order, so that the values of a struct share a shape.
    const values: Values = {};
    for (const field of plain) {
      values[field.name] = layout.version >= field.from ? field.read(reader, layout) : field.fallback;
    }
    for (const field of tagged) values[field.name] = undefined;
    if (!layout.flexible) return values;
    readTags(reader, (tag, value) => {
      const field = tagged.find((candidate) => candidate.tag === tag);
      if (field) values[field.name] = field.read(new Reader(value), layout);
    });
    return values;
  };

  const write = (writer: Writer, values: Values, layout: Layout): void => {
    for (const field of plain) {
      const value = values[field.name];
      if (layout.version >= field.from) field.write(writer, value === undefined ? field.fallback : value, layout);
    }
    if (!layout.flexible) return;
    const given = tagged.filter(({ name }) => values[name] !== undefined);
    writer.uvarint(given.length);
    for (const field of given) {
      const inner = new Writer(32);
      field.write(inner, values[field.name], layout);
      const value = Buffer.concat(inner.finish());
      writer.uvarint(field.tag!);
      writer.uvarint(value.length);
      writer.bytes(value);
    }
  };
  return new Field(read, write) as unknown as Field<Decoded<S>, Encodable<S>>;
}

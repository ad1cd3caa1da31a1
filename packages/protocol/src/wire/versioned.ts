// The keys and values of Kafka's own records: a version, and then a message in that version.
import { MalformedError, Reader } from "./reader.ts";
import type { Field, Layout } from "./schema.ts";
import { Writer } from "./writer.ts";

/** One of several kinds of record in a topic. Its key begins with `type`, where a value has its version. */
export interface InternalRecordFormat {
  readonly type: number;
  readonly key: Pick<Field<object, never>, "read" | "write">;
  readonly value: Pick<Field<object, never>, "read" | "write">;
  readonly layout: Layout;
}

export function encodeVersioned<In>(field: Pick<Field<unknown, In>, "write">, layout: Layout, value: In): Buffer {
  const writer = new Writer();
  writer.int16(layout.version);
  field.write(writer, value, layout);
  return Buffer.concat(writer.finish());
}

export function decodeVersioned<Out>(field: Pick<Field<Out, never>, "read">, layout: Layout, encoded: Buffer): Out {
  const reader = new Reader(encoded);
  if (reader.int16() !== layout.version) throw new MalformedError(`a record is not in version ${layout.version}`);
  return field.read(reader, layout);
}

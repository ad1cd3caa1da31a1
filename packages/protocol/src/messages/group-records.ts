// The records of __consumer_offsets, in Kafka's formats, so that Kafka's tools can print them.
import { MalformedError, Reader } from "../wire/reader.ts";
import { bytes, int32, int64, nullableString, string, struct, structs } from "../wire/schema.ts";
import type { Field } from "../wire/schema.ts";
import { Writer } from "../wire/writer.ts";

const OFFSET_KEY_VERSION = 1;
const GROUP_KEY_VERSION = 2;
const VALUE_VERSION = 3;

const OffsetCommitKey = struct({ groupId: string, topic: string, partition: int32 });
const OffsetCommitValue = struct({ offset: int64, leaderEpoch: int32, metadata: string, commitTimestamp: int64 });
const GroupMetadataKey = struct({ groupId: string });
const GroupMetadataValue = struct({
  protocolType: string,
  generation: int32,
  protocol: nullableString,
  leader: nullableString,
  currentStateTimestamp: int64,
  members: structs({
    memberId: string,
    groupInstanceId: nullableString,
    clientId: string,
    clientHost: string,
    rebalanceTimeoutMs: int32,
    sessionTimeoutMs: int32,
    subscription: bytes,
    assignment: bytes,
  }),
});

export type OffsetCommitKey = ReturnType<typeof OffsetCommitKey.read>;
export type OffsetCommitValue = ReturnType<typeof OffsetCommitValue.read>;
export type GroupMetadataValue = ReturnType<typeof GroupMetadataValue.read>;

/** Each replaces the earlier ones with its key. A null value is a tombstone. */
export type GroupRecord =
  | ({ kind: "offset"; value: OffsetCommitValue | null } & OffsetCommitKey)
  | { kind: "group"; groupId: string; value: GroupMetadataValue | null };

function encode<In>(field: Field<unknown, In>, version: number, value: In): Buffer {
  const writer = new Writer();
  writer.int16(version);
  field.write(writer, value, { version, flexible: false });
  return Buffer.concat(writer.finish());
}

function decode<Out>(field: Pick<Field<Out>, "read">, version: number, encoded: Buffer): Out {
  const reader = new Reader(encoded);
  if (reader.int16() !== version) throw new MalformedError(`a group record is not in version ${version}`);
  return field.read(reader, { version, flexible: false });
}

export function encodeGroupRecord(record: GroupRecord): { key: Buffer; value: Buffer | null } {
  return record.kind === "offset"
    ? {
        key: encode(OffsetCommitKey, OFFSET_KEY_VERSION, record),
        value: record.value && encode(OffsetCommitValue, VALUE_VERSION, record.value),
      }
    : {
        key: encode(GroupMetadataKey, GROUP_KEY_VERSION, record),
        value: record.value && encode(GroupMetadataValue, VALUE_VERSION, record.value),
      };
}

export function decodeGroupRecord(key: Buffer, value: Buffer | null): GroupRecord {
  return new Reader(key).int16() === OFFSET_KEY_VERSION
    ? {
        kind: "offset",
        ...decode(OffsetCommitKey, OFFSET_KEY_VERSION, key),
        value: value && decode(OffsetCommitValue, VALUE_VERSION, value),
      }
    : {
        kind: "group",
        ...decode(GroupMetadataKey, GROUP_KEY_VERSION, key),
        value: value && decode(GroupMetadataValue, VALUE_VERSION, value),
      };
}

/** The partition of __consumer_offsets that holds a group: Java's hash of its id, as in Kafka. */
export function offsetsPartitionOf(groupId: string, partitionCount: number): number {
  let hash = 0;
  for (let at = 0; at < groupId.length; at++) hash = (Math.imul(hash, 31) + groupId.charCodeAt(at)) | 0;
  return (hash === -(2 ** 31) ? 0 : Math.abs(hash)) % partitionCount;
}

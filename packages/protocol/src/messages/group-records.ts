// The records of __consumer_offsets, in Kafka's formats, so that Kafka's tools can print them.
import { MalformedError, Reader } from "../wire/reader.ts";
import { bytes, int32, int64, nullableString, string, struct, structs } from "../wire/schema.ts";
import { decodeVersioned, encodeVersioned, type InternalRecordFormat } from "../wire/versioned.ts";
import { CONSUMER_GROUP_FORMATS, type ConsumerGroupRecord } from "./consumer-group-records.ts";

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

/** A record replaces earlier ones with its key, and a null value is a tombstone. A "group" is a classic group. */
export type GroupRecord =
  | ({ kind: "offset"; value: OffsetCommitValue | null } & OffsetCommitKey)
  | { kind: "group"; groupId: string; value: GroupMetadataValue | null }
  | ConsumerGroupRecord;

const VALUE = { version: 3, flexible: false };

const FORMATS: Record<GroupRecord["kind"], InternalRecordFormat> = {
  offset: { type: 1, key: OffsetCommitKey, value: OffsetCommitValue, layout: VALUE },
  group: { type: 2, key: GroupMetadataKey, value: GroupMetadataValue, layout: VALUE },
  ...CONSUMER_GROUP_FORMATS,
};

const KINDS = new Map(Object.entries(FORMATS).map(([kind, { type }]) => [type, kind as GroupRecord["kind"]]));

export function encodeGroupRecord(record: GroupRecord): { key: Buffer; value: Buffer | null } {
  const { type, key, value, layout } = FORMATS[record.kind];
  return {
    key: encodeVersioned(key, { version: type, flexible: false }, record as never),
    value: record.value && encodeVersioned(value, layout, record.value as never),
  };
}

export function decodeGroupRecord(key: Buffer, value: Buffer | null): GroupRecord {
  const type = new Reader(key).int16();
  const kind = KINDS.get(type);
  if (kind === undefined) throw new MalformedError(`a group's record is of the unknown type ${type}`);
  const format = FORMATS[kind];
  return {
    kind,
    ...decodeVersioned(format.key, { version: type, flexible: false }, key),
    value: value && decodeVersioned(format.value, format.layout, value),
  } as GroupRecord;
}

/** Which partition of the internal topic holds a group or a transactional id. As in Kafka, Java's hash decides. */
export function offsetsPartitionOf(groupId: string, partitionCount: number): number {
  let hash = 0;
  for (let at = 0; at < groupId.length; at++) hash = (Math.imul(hash, 31) + groupId.charCodeAt(at)) | 0;
  return (hash === -(2 ** 31) ? 0 : Math.abs(hash)) % partitionCount;
}

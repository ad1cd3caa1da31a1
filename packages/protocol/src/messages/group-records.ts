// The records of __consumer_offsets, in Kafka's formats, so that Kafka's tools can print them.
import { Reader } from "../wire/reader.ts";
import { bytes, int32, int64, nullableString, string, struct, structs } from "../wire/schema.ts";
import { decodeVersioned, encodeVersioned } from "../wire/versioned.ts";

const OFFSET_KEY = { version: 1, flexible: false };
const GROUP_KEY = { version: 2, flexible: false };
const VALUE = { version: 3, flexible: false };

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

export function encodeGroupRecord(record: GroupRecord): { key: Buffer; value: Buffer | null } {
  return record.kind === "offset"
    ? {
        key: encodeVersioned(OffsetCommitKey, OFFSET_KEY, record),
        value: record.value && encodeVersioned(OffsetCommitValue, VALUE, record.value),
      }
    : {
        key: encodeVersioned(GroupMetadataKey, GROUP_KEY, record),
        value: record.value && encodeVersioned(GroupMetadataValue, VALUE, record.value),
      };
}

export function decodeGroupRecord(key: Buffer, value: Buffer | null): GroupRecord {
  return new Reader(key).int16() === OFFSET_KEY.version
    ? {
        kind: "offset",
        ...decodeVersioned(OffsetCommitKey, OFFSET_KEY, key),
        value: value && decodeVersioned(OffsetCommitValue, VALUE, value),
      }
    : {
        kind: "group",
        ...decodeVersioned(GroupMetadataKey, GROUP_KEY, key),
        value: value && decodeVersioned(GroupMetadataValue, VALUE, value),
      };
}

/** The partition of its internal topic that holds a group or a transactional id: Java's hash of it, as in Kafka. */
export function offsetsPartitionOf(groupId: string, partitionCount: number): number {
  let hash = 0;
  for (let at = 0; at < groupId.length; at++) hash = (Math.imul(hash, 31) + groupId.charCodeAt(at)) | 0;
  return (hash === -(2 ** 31) ? 0 : Math.abs(hash)) % partitionCount;
}

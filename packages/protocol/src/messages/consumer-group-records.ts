// How __consumer_offsets holds a group of the consumer protocol, in Kafka's formats.
import { array, int8, int32, int64, nullableString, string, struct, structs, uuid } from "../wire/schema.ts";
import type { InternalRecordFormat } from "../wire/versioned.ts";

const GroupKey = struct({ groupId: string });
const MemberKey = struct({ groupId: string, memberId: string });
const layout = { version: 0, flexible: true };

/** A state's index here is its number on disk. */
export const MEMBER_STATES = ["stable", "unrevoked-partitions", "unreleased-partitions"] as const;

/** `epochs` says for each partition in which epoch the member was given it. */
const heldPartitions = structs({ topicId: uuid, partitions: array(int32), epochs: array(int32).tagged(0) });

const OF_GROUP = {
  "group-epoch": { type: 3, key: GroupKey, layout, value: struct({ epoch: int32 }) },
  "target-epoch": { type: 6, key: GroupKey, layout, value: struct({ epoch: int32, timestamp: int64.tagged(0) }) },
} satisfies Record<string, InternalRecordFormat>;

const OF_MEMBER = {
  member: {
    type: 5,
    key: MemberKey,
    layout,
    value: struct({
      instanceId: nullableString,
      rackId: nullableString,
      clientId: string,
      clientHost: string,
      topics: array(string),
      topicRegex: nullableString,
      rebalanceTimeoutMs: int32,
      assignor: nullableString,
    }),
  },
  "target-assignment": {
    type: 7,
    key: MemberKey,
    layout,
    value: struct({ topics: structs({ topicId: uuid, partitions: array(int32) }) }),
  },
  "current-assignment": {
    type: 8,
    key: MemberKey,
    layout,
    value: struct({
      epoch: int32,
      previousEpoch: int32,
      state: int8,
      assigned: heldPartitions,
      revoking: heldPartitions,
    }),
  },
} satisfies Record<string, InternalRecordFormat>;

export const CONSUMER_GROUP_FORMATS = { ...OF_GROUP, ...OF_MEMBER };

type Formats = typeof CONSUMER_GROUP_FORMATS;

export type ConsumerGroupValue<Kind extends keyof Formats> = ReturnType<Formats[Kind]["value"]["read"]>;

export type ConsumerGroupRecord = {
  [Kind in keyof Formats]: { kind: Kind; value: ConsumerGroupValue<Kind> | null } & ReturnType<
    Formats[Kind]["key"]["read"]
  >;
}[keyof Formats];

// The classic consumer group protocol.
import { defineApi } from "../wire/api.ts";
import { array, bytes, int8, int16, int32, int64, nullableArray } from "../wire/schema.ts";
import { nullableString, string, struct, structs } from "../wire/schema.ts";

const partitionErrors = structs({ name: string, partitions: structs({ index: int32, errorCode: int16 }) });

export const FindCoordinator = defineApi({
  key: 10,
  name: "FindCoordinator",
  versions: [0, 2],
  request: { key: string, keyType: int8.since(1, 0) },
  response: {
    throttleTimeMs: int32.since(1, 0),
    errorCode: int16,
    errorMessage: nullableString.since(1, null),
    nodeId: int32.or(-1),
    host: string.or(""),
    port: int32.or(-1),
  },
});

export const OffsetCommit = defineApi({
  key: 8,
  name: "OffsetCommit",
  versions: [2, 6],
  request: {
    groupId: string,
    generationId: int32.or(-1),
    memberId: string.or(""),
    retentionTimeMs: int64.before(5, -1),
    topics: structs({
      name: string,
      partitions: structs({
        index: int32,
        offset: int64,
        leaderEpoch: int32.since(6, -1),
        metadata: nullableString.or(""),
      }),
    }),
  },
  response: { throttleTimeMs: int32.since(3, 0), topics: partitionErrors },
});

export const OffsetFetch = defineApi({
  key: 9,
  name: "OffsetFetch",
  versions: [1, 5],
  request: { groupId: string, topics: nullableArray(struct({ name: string, partitions: array(int32) })) },
  response: {
    throttleTimeMs: int32.since(3, 0),
    topics: structs({
      name: string,
      partitions: structs({
        index: int32,
        offset: int64.or(-1),
        leaderEpoch: int32.since(5, -1),
        metadata: nullableString.or(""),
        errorCode: int16,
      }),
    }),
    errorCode: int16.since(2, 0),
  },
});

export const JoinGroup = defineApi({
  key: 11,
  name: "JoinGroup",
  versions: [2, 4],
  request: {
    groupId: string,
    sessionTimeoutMs: int32,
    rebalanceTimeoutMs: int32,
    memberId: string,
    protocolType: string,
    protocols: structs({ name: string, metadata: bytes }),
  },
  response: {
    throttleTimeMs: int32.or(0),
    errorCode: int16,
    generationId: int32.or(-1),
    protocolName: string.or(""),
    leader: string.or(""),
    memberId: string.or(""),
    members: structs({ memberId: string, metadata: bytes }).or([]),
  },
});

export const Heartbeat = defineApi({
  key: 12,
  name: "Heartbeat",
  versions: [1, 2],
  request: { groupId: string, generationId: int32, memberId: string },
  response: { throttleTimeMs: int32.or(0), errorCode: int16 },
});

export const LeaveGroup = defineApi({
  key: 13,
  name: "LeaveGroup",
  versions: [1, 2],
  request: { groupId: string, memberId: string },
  response: { throttleTimeMs: int32.or(0), errorCode: int16 },
});

export const SyncGroup = defineApi({
  key: 14,
  name: "SyncGroup",
  versions: [1, 2],
  request: {
    groupId: string,
    generationId: int32,
    memberId: string,
    assignments: structs({ memberId: string, assignment: bytes }),
  },
  response: { throttleTimeMs: int32.or(0), errorCode: int16, assignment: bytes.or(Buffer.alloc(0)) },
});

export const DescribeGroups = defineApi({
  key: 15,
  name: "DescribeGroups",
  versions: [0, 2],
  request: { groups: array(string) },
  response: {
    throttleTimeMs: int32.since(1, 0),
    groups: structs({
      errorCode: int16,
      groupId: string,
      state: string.or(""),
      protocolType: string.or(""),
      protocolName: string.or(""),
      members: structs({
        memberId: string,
        clientId: string,
        clientHost: string,
        metadata: bytes,
        assignment: bytes,
      }).or([]),
    }),
  },
});

export const ListGroups = defineApi({
  key: 16,
  name: "ListGroups",
  versions: [0, 4],
  flexibleFrom: 3,
  request: { statesFilter: array(string).since(4, []) },
  response: {
    throttleTimeMs: int32.since(1, 0),
    errorCode: int16,
    groups: structs({ groupId: string, protocolType: string, state: string.since(4, "") }),
  },
});

export const DeleteGroups = defineApi({
  key: 42,
  name: "DeleteGroups",
  versions: [1, 1],
  request: { groups: array(string) },
  response: { throttleTimeMs: int32.or(0), results: structs({ groupId: string, errorCode: int16 }) },
});

export const OffsetDelete = defineApi({
  key: 47,
  name: "OffsetDelete",
  versions: [0, 0],
  request: { groupId: string, topics: structs({ name: string, partitions: array(int32) }) },
  response: { errorCode: int16, throttleTimeMs: int32.or(0), topics: partitionErrors },
});

// What consumers put inside the opaque bytes of JoinGroup and SyncGroup. Later versions only add fields at the end.
export const ConsumerSubscription = struct({ version: int16.or(0), topics: array(string), userData: bytes });
export const ConsumerAssignment = struct({
  version: int16.or(0),
  topics: structs({ name: string, partitions: array(int32) }),
  userData: bytes,
});

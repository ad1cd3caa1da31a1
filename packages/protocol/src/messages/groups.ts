// The classic group protocol, and the requests about commits, which both protocols use.
import { defineApi } from "../wire/api.ts";
import { array, boolean, bytes, int8, int16, int32, int64, nullableArray } from "../wire/schema.ts";
import { nullableString, optionalString, string, struct, structs, topicNameOrId } from "../wire/schema.ts";
import { OPERATIONS_NOT_ASKED_FOR } from "./acls.ts";

const partitionErrors = structs({ index: int32, errorCode: int16 });

export const CoordinatorType = { group: 0, transaction: 1 } as const;

export const FindCoordinator = defineApi({
  key: 10,
  name: "FindCoordinator",
  versions: [0, 6],
  sends: [0, 3],
  flexibleFrom: 3,
  // From v4 the request asks for several keys at once.
  request: { key: string.before(4, ""), keyType: int8.since(1, 0), keys: array(string).since(4, []) },
  response: {
    throttleTimeMs: int32.since(1, 0),
    errorCode: int16.before(4, 0),
    errorMessage: nullableString.since(1, null).before(4, null),
    nodeId: int32.before(4, -1),
    host: string.before(4, ""),
    port: int32.before(4, -1),
    coordinators: structs({
      key: string,
      nodeId: int32.or(-1),
      host: string.or(""),
      port: int32.or(-1),
      errorCode: int16,
      errorMessage: nullableString.or(null),
    }).since(4, []),
  },
});

export const OffsetCommit = defineApi({
  key: 8,
  name: "OffsetCommit",
  versions: [2, 10],
  sends: [2, 9],
  flexibleFrom: 8,
  request: {
    groupId: string,
    /** Under the consumer protocol this is the member's epoch. */
    generationId: int32.or(-1),
    memberId: string.or(""),
    groupInstanceId: nullableString.since(7, null),
    retentionTimeMs: int64.before(5, -1),
    topics: structs({
      ...topicNameOrId(10),
      partitions: structs({
        index: int32,
        offset: int64,
        leaderEpoch: int32.since(6, -1),
        metadata: nullableString.or(""),
      }),
    }),
  },
  response: {
    throttleTimeMs: int32.since(3, 0),
    topics: structs({ ...topicNameOrId(10), partitions: partitionErrors }),
  },
});

const wantedCommits = nullableArray(struct({ ...topicNameOrId(10), partitions: array(int32) }));
const commits = structs({
  ...topicNameOrId(10),
  partitions: structs({
    index: int32,
    offset: int64.or(-1),
    leaderEpoch: int32.since(5, -1),
    metadata: nullableString.or(""),
    errorCode: int16,
  }),
});

export const OffsetFetch = defineApi({
  key: 9,
  name: "OffsetFetch",
  versions: [1, 10],
  sends: [2, 7],
  flexibleFrom: 6,
  // From v8 the request asks for several groups at once.
  request: {
    groupId: string.before(8, ""),
    topics: wantedCommits.before(8, null),
    groups: structs({
      groupId: string,
      memberId: nullableString.since(9, null),
      memberEpoch: int32.since(9, -1),
      topics: wantedCommits,
    }).since(8, []),
    requireStable: boolean.since(7, false),
  },
  response: {
    throttleTimeMs: int32.since(3, 0),
    topics: commits.before(8, []),
    errorCode: int16.since(2, 0).before(8, 0),
    groups: structs({ groupId: string, topics: commits, errorCode: int16 }).since(8, []),
  },
});

export const JoinGroup = defineApi({
  key: 11,
  name: "JoinGroup",
  versions: [0, 9],
  flexibleFrom: 6,
  request: {
    groupId: string,
    sessionTimeoutMs: int32,
    rebalanceTimeoutMs: int32.since(1, -1),
    memberId: string,
    groupInstanceId: nullableString.since(5, null),
    protocolType: string,
    protocols: structs({ name: string, metadata: bytes }),
    reason: nullableString.since(8, null),
  },
  response: {
    throttleTimeMs: int32.since(2, 0),
    errorCode: int16,
    generationId: int32.or(-1),
    protocolType: nullableString.since(7, null),
    protocolName: optionalString.or(""),
    leader: string.or(""),
    skipAssignment: boolean.since(9, false),
    memberId: string.or(""),
    members: structs({ memberId: string, groupInstanceId: nullableString.since(5, null), metadata: bytes }).or([]),
  },
});

export const Heartbeat = defineApi({
  key: 12,
  name: "Heartbeat",
  versions: [0, 4],
  flexibleFrom: 4,
  request: { groupId: string, generationId: int32, memberId: string, groupInstanceId: nullableString.since(3, null) },
  response: { throttleTimeMs: int32.since(1, 0), errorCode: int16 },
});

export const LeaveGroup = defineApi({
  key: 13,
  name: "LeaveGroup",
  versions: [0, 5],
  sends: [0, 2],
  flexibleFrom: 4,
  // From v3 the request names several members, each by its member id or its instance id.
  request: {
    groupId: string,
    memberId: string.before(3, ""),
    members: structs({
      memberId: string.or(""),
      groupInstanceId: nullableString.or(null),
      reason: nullableString.since(5, null),
    }).since(3, []),
  },
  response: {
    throttleTimeMs: int32.since(1, 0),
    errorCode: int16,
    members: structs({ memberId: string, groupInstanceId: nullableString, errorCode: int16 }).since(3, []),
  },
});

export const SyncGroup = defineApi({
  key: 14,
  name: "SyncGroup",
  versions: [0, 5],
  sends: [0, 4],
  flexibleFrom: 4,
  request: {
    groupId: string,
    generationId: int32,
    memberId: string,
    groupInstanceId: nullableString.since(3, null),
    protocolType: nullableString.since(5, null),
    protocolName: nullableString.since(5, null),
    assignments: structs({ memberId: string, assignment: bytes }),
  },
  response: {
    throttleTimeMs: int32.since(1, 0),
    errorCode: int16,
    protocolType: nullableString.since(5, null),
    protocolName: nullableString.since(5, null),
    assignment: bytes.or(Buffer.alloc(0)),
  },
});

export const DescribeGroups = defineApi({
  key: 15,
  name: "DescribeGroups",
  versions: [0, 6],
  sends: [0, 5],
  flexibleFrom: 5,
  request: { groups: array(string), includeAuthorizedOperations: boolean.since(3, false) },
  response: {
    throttleTimeMs: int32.since(1, 0),
    groups: structs({
      errorCode: int16,
      errorMessage: nullableString.since(6, null),
      groupId: string,
      state: string.or(""),
      protocolType: string.or(""),
      protocolName: string.or(""),
      members: structs({
        memberId: string,
        groupInstanceId: nullableString.since(4, null),
        clientId: string,
        clientHost: string,
        metadata: bytes,
        assignment: bytes,
      }).or([]),
      authorizedOperations: int32.since(3, OPERATIONS_NOT_ASKED_FOR),
    }),
  },
});

export const ListGroups = defineApi({
  key: 16,
  name: "ListGroups",
  versions: [0, 5],
  flexibleFrom: 3,
  request: { statesFilter: array(string).since(4, []), typesFilter: array(string).since(5, []) },
  response: {
    throttleTimeMs: int32.since(1, 0),
    errorCode: int16,
    groups: structs({ groupId: string, protocolType: string, state: string.since(4, ""), type: string.since(5, "") }),
  },
});

export const DeleteGroups = defineApi({
  key: 42,
  name: "DeleteGroups",
  versions: [0, 3],
  flexibleFrom: 2,
  request: { groups: array(string) },
  response: {
    throttleTimeMs: int32.or(0),
    results: structs({ groupId: string, errorCode: int16, errorMessage: nullableString.since(3, null) }),
  },
});

export const OffsetDelete = defineApi({
  key: 47,
  name: "OffsetDelete",
  versions: [0, 0],
  request: { groupId: string, topics: structs({ name: string, partitions: array(int32) }) },
  response: {
    errorCode: int16,
    throttleTimeMs: int32.or(0),
    topics: structs({ name: string, partitions: partitionErrors }),
  },
});

// What consumers put inside the opaque bytes of JoinGroup and SyncGroup. Later versions only add fields at the end.
export const ConsumerSubscription = struct({ version: int16.or(0), topics: array(string), userData: bytes });
export const ConsumerAssignment = struct({
  version: int16.or(0),
  topics: structs({ name: string, partitions: array(int32) }),
  userData: bytes,
});

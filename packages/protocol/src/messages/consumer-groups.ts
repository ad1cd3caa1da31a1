// The consumer group protocol of KIP-848, in which the coordinator assigns the partitions.
import { defineApi } from "../wire/api.ts";
import { array, boolean, int8, int16, int32, nullableArray, nullableString } from "../wire/schema.ts";
import { nullableStruct, string, struct, structs, uuid } from "../wire/schema.ts";
import { OPERATIONS_NOT_ASKED_FOR } from "./acls.ts";

/** The values of a consumer's `group.protocol`, which are also the types of group. */
export const GROUP_PROTOCOLS = ["classic", "consumer"] as const;
export type GroupProtocol = (typeof GROUP_PROTOCOLS)[number];

/** A member joins and leaves by sending one of these as its epoch. */
export const JOIN_EPOCH = 0;
export const LEAVE_EPOCH = -1;
/** A static member that leaves with this epoch keeps its partitions for its next run, until its session ends. */
export const STATIC_LEAVE_EPOCH = -2;

const topicPartitions = struct({ topicId: uuid, partitions: array(int32) });

export const ConsumerGroupHeartbeat = defineApi({
  key: 68,
  name: "ConsumerGroupHeartbeat",
  versions: [0, 1],
  sends: [1, 1],
  flexibleFrom: 0,
  // A null, or a time-out of -1, says that nothing has changed since the last heartbeat.
  request: {
    groupId: string,
    /** From v1 the member chooses its own id. */
    memberId: string,
    memberEpoch: int32,
    instanceId: nullableString.or(null),
    rackId: nullableString.or(null),
    rebalanceTimeoutMs: int32.or(-1),
    topics: nullableArray(string).or(null),
    topicRegex: nullableString.since(1, null),
    assignor: nullableString.or(null),
    owned: nullableArray(topicPartitions).or(null),
  },
  response: {
    throttleTimeMs: int32.or(0),
    errorCode: int16,
    errorMessage: nullableString.or(null),
    memberId: nullableString.or(null),
    memberEpoch: int32.or(0),
    heartbeatIntervalMs: int32.or(0),
    assignment: nullableStruct({ topics: array(topicPartitions) }).or(null),
  },
});

const namedAssignment = struct({ topics: structs({ topicId: uuid, name: string, partitions: array(int32) }) });
const CONSUMER_PROTOCOL_MEMBER = 1;

export const ConsumerGroupDescribe = defineApi({
  key: 69,
  name: "ConsumerGroupDescribe",
  versions: [0, 1],
  flexibleFrom: 0,
  request: { groups: array(string), includeAuthorizedOperations: boolean.or(false) },
  response: {
    throttleTimeMs: int32.or(0),
    groups: structs({
      errorCode: int16,
      errorMessage: nullableString.or(null),
      groupId: string,
      state: string.or(""),
      groupEpoch: int32.or(0),
      assignmentEpoch: int32.or(0),
      assignor: string.or(""),
      members: structs({
        memberId: string,
        instanceId: nullableString,
        rackId: nullableString,
        memberEpoch: int32,
        clientId: string,
        clientHost: string,
        topics: array(string),
        topicRegex: nullableString,
        assignment: namedAssignment,
        target: namedAssignment,
        memberType: int8.since(1, CONSUMER_PROTOCOL_MEMBER),
      }).or([]),
      authorizedOperations: int32.or(OPERATIONS_NOT_ASKED_FOR),
    }),
  },
});

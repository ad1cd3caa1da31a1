// The requests that move records, and those that clients need in order to send them.
import { defineApi, type Request } from "../wire/api.ts";
import { array, boolean, bytes, int8, int16, int32, int64, nullableArray } from "../wire/schema.ts";
import { nullableString, optionalString, string, struct, structs } from "../wire/schema.ts";
import { topicNameOrId, uuid, ZERO_UUID } from "../wire/schema.ts";
import { OPERATIONS_NOT_ASKED_FOR } from "./acls.ts";

/** How a Produce request says acks=all. */
export const ACKS_ALL = -1;

export const Produce = defineApi({
  key: 0,
  name: "Produce",
  versions: [3, 13],
  sends: [3, 9],
  flexibleFrom: 9,
  request: {
    transactionalId: nullableString.or(null),
    acks: int16,
    timeoutMs: int32,
    topics: structs({ ...topicNameOrId(13), partitions: structs({ index: int32, records: bytes }) }),
  },
  response: {
    topics: structs({
      ...topicNameOrId(13),
      partitions: structs({
        index: int32,
        errorCode: int16,
        baseOffset: int64.or(-1),
        logAppendTimeMs: int64.or(-1),
        logStartOffset: int64.since(5, -1),
        recordErrors: structs({ batchIndex: int32, message: nullableString }).since(8, []),
        errorMessage: nullableString.since(8, null),
      }),
    }),
    throttleTimeMs: int32.or(0),
  },
});

export const IsolationLevel = { read_uncommitted: 0, read_committed: 1 } as const;

/** Followers send this version, the first with both topic ids and their broker epoch. */
export const FOLLOWER_FETCH_VERSION = 15;

export const Fetch = defineApi({
  key: 1,
  name: "Fetch",
  versions: [4, 18],
  sends: [4, 12],
  flexibleFrom: 12,
  request: {
    /** The follower's broker id, or -1 for a consumer. From v15 it is in `replicaState`. */
    replicaId: int32.before(15, -1),
    maxWaitMs: int32,
    minBytes: int32,
    maxBytes: int32,
    isolationLevel: int8.or(0),
    sessionId: int32.since(7, 0),
    sessionEpoch: int32.since(7, -1),
    topics: structs({
      ...topicNameOrId(13),
      partitions: structs({
        index: int32,
        currentLeaderEpoch: int32.since(9, -1),
        fetchOffset: int64,
        lastFetchedEpoch: int32.since(12, -1),
        logStartOffset: int64.since(5, -1),
        maxBytes: int32,
      }),
    }),
    forgottenTopics: structs({ ...topicNameOrId(13), partitions: array(int32) }).since(7, []),
    rackId: string.since(11, ""),
    replicaState: struct({ replicaId: int32, brokerEpoch: int64 }).tagged(1),
  },
  response: {
    throttleTimeMs: int32.or(0),
    errorCode: int16.since(7, 0),
    sessionId: int32.since(7, 0),
    topics: structs({
      ...topicNameOrId(13),
      partitions: structs({
        index: int32,
        errorCode: int16,
        highWatermark: int64.or(-1),
        lastStableOffset: int64.or(-1),
        logStartOffset: int64.since(5, -1),
        abortedTransactions: nullableArray(struct({ producerId: int64, firstOffset: int64 })).or([]),
        preferredReadReplica: int32.since(11, -1),
        records: bytes.or(Buffer.alloc(0)),
        divergingEpoch: struct({ epoch: int32, endOffset: int64 }).tagged(0),
      }),
    }),
  },
});

/** The broker id and epoch of whoever sends a fetch. Both are -1 for a consumer, and the epoch is -1 before v15. */
export const replicaOf = ({
  replicaState,
  replicaId,
}: Request<typeof Fetch>): { replicaId: number; brokerEpoch: number } => replicaState ?? { replicaId, brokerEpoch: -1 };

/** The special timestamps of ListOffsets. */
export const LATEST_TIMESTAMP = -1;
export const EARLIEST_TIMESTAMP = -2;
export const MAX_TIMESTAMP = -3;
/** These three timestamps ask about tiered storage. */
export const EARLIEST_LOCAL_TIMESTAMP = -4;
export const LATEST_TIERED_TIMESTAMP = -5;
export const EARLIEST_PENDING_UPLOAD_TIMESTAMP = -6;

export const ListOffsets = defineApi({
  key: 2,
  name: "ListOffsets",
  versions: [1, 11],
  sends: [1, 7],
  flexibleFrom: 6,
  request: {
    replicaId: int32.or(-1),
    isolationLevel: int8.since(2, 0),
    topics: structs({
      name: string,
      partitions: structs({ index: int32, currentLeaderEpoch: int32.since(4, -1), timestamp: int64 }),
    }),
    timeoutMs: int32.since(10, 0),
  },
  response: {
    throttleTimeMs: int32.since(2, 0),
    topics: structs({
      name: string,
      partitions: structs({
        index: int32,
        errorCode: int16,
        timestamp: int64.or(-1),
        offset: int64.or(-1),
        leaderEpoch: int32.since(4, -1),
      }),
    }),
  },
});

export const Metadata = defineApi({
  key: 3,
  name: "Metadata",
  versions: [0, 13],
  sends: [4, 12],
  flexibleFrom: 9,
  request: {
    topics: nullableArray(struct({ id: uuid.since(10, ZERO_UUID), name: optionalString })),
    allowAutoTopicCreation: boolean.since(4, true),
    includeClusterAuthorizedOperations: boolean.since(8, false).before(11, false),
    includeTopicAuthorizedOperations: boolean.since(8, false),
  },
  response: {
    throttleTimeMs: int32.since(3, 0),
    brokers: structs({ id: int32, host: string, port: int32, rack: nullableString.since(1, null) }),
    clusterId: nullableString.since(2, null),
    controllerId: int32.since(1, -1),
    topics: structs({
      errorCode: int16,
      name: optionalString,
      id: uuid.since(10, ZERO_UUID),
      isInternal: boolean.since(1, false),
      partitions: structs({
        errorCode: int16,
        index: int32,
        leader: int32,
        leaderEpoch: int32.since(7, -1),
        replicas: array(int32),
        isr: array(int32),
        offlineReplicas: array(int32).since(5, []),
      }),
      authorizedOperations: int32.since(8, OPERATIONS_NOT_ASKED_FOR),
    }),
    authorizedOperations: int32.since(8, OPERATIONS_NOT_ASKED_FOR).before(11, OPERATIONS_NOT_ASKED_FOR),
    errorCode: int16.since(13, 0),
  },
});

export const EndpointType = { BROKER: 1, CONTROLLER: 2 } as const;

export const DescribeCluster = defineApi({
  key: 60,
  name: "DescribeCluster",
  versions: [0, 2],
  flexibleFrom: 0,
  request: {
    includeClusterAuthorizedOperations: boolean.or(false),
    endpointType: int8.since(1, EndpointType.BROKER),
    includeFencedBrokers: boolean.since(2, false),
  },
  response: {
    throttleTimeMs: int32.or(0),
    errorCode: int16,
    errorMessage: nullableString.or(null),
    endpointType: int8.since(1, EndpointType.BROKER),
    clusterId: string.or(""),
    controllerId: int32.or(-1),
    brokers: structs({
      id: int32,
      host: string,
      port: int32,
      rack: nullableString.or(null),
      fenced: boolean.since(2, false),
    }).or([]),
    authorizedOperations: int32.or(OPERATIONS_NOT_ASKED_FOR),
  },
});

/** The offset in DeleteRecords that stands for the high watermark. */
export const UP_TO_HIGH_WATERMARK = -1;

export const DeleteRecords = defineApi({
  key: 21,
  name: "DeleteRecords",
  versions: [0, 2],
  flexibleFrom: 2,
  request: {
    topics: structs({ name: string, partitions: structs({ index: int32, offset: int64 }) }),
    timeoutMs: int32,
  },
  response: {
    throttleTimeMs: int32.or(0),
    topics: structs({
      name: string,
      partitions: structs({ index: int32, lowWatermark: int64.or(-1), errorCode: int16 }),
    }),
  },
});

export const ApiVersions = defineApi({
  key: 18,
  name: "ApiVersions",
  versions: [0, 5],
  sends: [0, 0],
  flexibleFrom: 3,
  request: {
    clientSoftwareName: string.since(3, ""),
    clientSoftwareVersion: string.since(3, ""),
    /** The cluster and broker that the client expects at this address. */
    clusterId: nullableString.since(5, null),
    nodeId: int32.since(5, -1),
  },
  response: {
    errorCode: int16,
    apiKeys: structs({ apiKey: int16, minVersion: int16, maxVersion: int16 }),
    throttleTimeMs: int32.since(1, 0),
    supportedFeatures: structs({ name: string, minVersion: int16, maxVersion: int16 }).tagged(0),
    finalizedFeaturesEpoch: int64.tagged(1),
    finalizedFeatures: structs({ name: string, maxVersion: int16, minVersion: int16 }).tagged(2),
  },
});

export const InitProducerId = defineApi({
  key: 22,
  name: "InitProducerId",
  versions: [0, 5],
  flexibleFrom: 2,
  request: {
    transactionalId: nullableString.or(null),
    transactionTimeoutMs: int32.or(2 ** 31 - 1),
    producerId: int64.since(3, -1),
    producerEpoch: int16.since(3, -1),
  },
  response: { throttleTimeMs: int32.or(0), errorCode: int16, producerId: int64.or(-1), producerEpoch: int16.or(-1) },
});

export const OffsetForLeaderEpoch = defineApi({
  key: 23,
  name: "OffsetForLeaderEpoch",
  versions: [2, 4],
  flexibleFrom: 4,
  request: {
    replicaId: int32.since(3, -1),
    topics: structs({
      name: string,
      partitions: structs({ index: int32, currentLeaderEpoch: int32.or(-1), leaderEpoch: int32 }),
    }),
  },
  response: {
    throttleTimeMs: int32.or(0),
    topics: structs({
      name: string,
      partitions: structs({ errorCode: int16, index: int32, leaderEpoch: int32.or(-1), endOffset: int64.or(-1) }),
    }),
  },
});

/** A broker serves this request only to refuse it, since a client that gets no answer keeps reconnecting. */
export const SaslHandshake = defineApi({
  key: 17,
  name: "SaslHandshake",
  versions: [0, 1],
  request: { mechanism: string },
  response: { errorCode: int16, mechanisms: array(string) },
});

// The requests of transactions: a producer's, those between brokers, and those of kafka-transactions.
import { defineApi } from "../wire/api.ts";
import { array, boolean, int8, int16, int32, int64, nullableString, string, structs } from "../wire/schema.ts";
import { topicNameOrId } from "../wire/schema.ts";

/** The feature that tells clients which version of the protocol to speak. */
export const TRANSACTION_VERSION = "transaction.version";

/** A request of these versions or later follows transaction.version 2. Brokers go by the request, not the feature. */
export const FIRST_IN_VERSION_2 = { Produce: 12, TxnOffsetCommit: 5, EndTxn: 5 } as const;

const producer = { transactionalId: string, producerId: int64, producerEpoch: int16 };
const topicPartitions = structs({ name: string, partitions: array(int32) });
const partitionErrors = structs({ name: string, partitions: structs({ index: int32, errorCode: int16 }) });

export const AddPartitionsToTxn = defineApi({
  key: 24,
  name: "AddPartitionsToTxn",
  versions: [0, 5],
  sends: [0, 3],
  flexibleFrom: 3,
  // From v4 a partition's leader sends this request, for several producers at once.
  request: {
    transactions: structs({ ...producer, verifyOnly: boolean, topics: topicPartitions }).since(4, []),
    transactionalId: string.before(4, ""),
    producerId: int64.before(4, -1),
    producerEpoch: int16.before(4, -1),
    topics: topicPartitions.before(4, []),
  },
  response: {
    throttleTimeMs: int32.or(0),
    errorCode: int16.since(4, 0),
    transactions: structs({ transactionalId: string, topics: partitionErrors }).since(4, []),
    topics: partitionErrors.before(4, []),
  },
});

export const AddOffsetsToTxn = defineApi({
  key: 25,
  name: "AddOffsetsToTxn",
  versions: [0, 4],
  flexibleFrom: 3,
  request: { ...producer, groupId: string },
  response: { throttleTimeMs: int32.or(0), errorCode: int16 },
});

export const EndTxn = defineApi({
  key: 26,
  name: "EndTxn",
  versions: [0, 5],
  sends: [0, 4],
  flexibleFrom: 3,
  request: { ...producer, committed: boolean },
  response: {
    throttleTimeMs: int32.or(0),
    errorCode: int16,
    producerId: int64.since(5, -1),
    producerEpoch: int16.since(5, -1),
  },
});

export const WriteTxnMarkers = defineApi({
  key: 27,
  name: "WriteTxnMarkers",
  versions: [1, 2],
  flexibleFrom: 1,
  request: {
    markers: structs({
      producerId: int64,
      producerEpoch: int16,
      committed: boolean,
      topics: topicPartitions,
      coordinatorEpoch: int32,
      transactionVersion: int8.since(2, 0),
    }),
  },
  response: { markers: structs({ producerId: int64, topics: partitionErrors }) },
});

export const TxnOffsetCommit = defineApi({
  key: 28,
  name: "TxnOffsetCommit",
  versions: [0, 6],
  sends: [3, 4],
  flexibleFrom: 3,
  request: {
    transactionalId: string,
    groupId: string,
    producerId: int64,
    producerEpoch: int16,
    generationId: int32.since(3, -1),
    memberId: string.since(3, ""),
    groupInstanceId: nullableString.since(3, null),
    topics: structs({
      ...topicNameOrId(6),
      partitions: structs({
        index: int32,
        offset: int64,
        leaderEpoch: int32.since(2, -1),
        metadata: nullableString.or(""),
      }),
    }),
  },
  response: {
    throttleTimeMs: int32.or(0),
    topics: structs({ ...topicNameOrId(6), partitions: structs({ index: int32, errorCode: int16 }) }),
  },
});

export const DescribeProducers = defineApi({
  key: 61,
  name: "DescribeProducers",
  versions: [0, 0],
  flexibleFrom: 0,
  request: { topics: topicPartitions },
  response: {
    throttleTimeMs: int32.or(0),
    topics: structs({
      name: string,
      partitions: structs({
        index: int32,
        errorCode: int16,
        errorMessage: nullableString.or(null),
        producers: structs({
          producerId: int64,
          producerEpoch: int32,
          lastSequence: int32,
          lastTimestamp: int64,
          coordinatorEpoch: int32,
          /** Where the producer's open transaction starts, or -1. */
          transactionStartOffset: int64,
        }).or([]),
      }),
    }),
  },
});

export const DescribeTransactions = defineApi({
  key: 65,
  name: "DescribeTransactions",
  versions: [0, 0],
  flexibleFrom: 0,
  request: { transactionalIds: array(string) },
  response: {
    throttleTimeMs: int32.or(0),
    transactions: structs({
      errorCode: int16,
      transactionalId: string,
      state: string.or(""),
      timeoutMs: int32.or(0),
      startTime: int64.or(0),
      producerId: int64.or(0),
      producerEpoch: int16.or(0),
      topics: topicPartitions.or([]),
    }),
  },
});

export const ListTransactions = defineApi({
  key: 66,
  name: "ListTransactions",
  versions: [0, 2],
  flexibleFrom: 0,
  request: {
    states: array(string).or([]),
    producerIds: array(int64).or([]),
    longerThanMs: int64.since(1, -1),
    idPattern: nullableString.since(2, null),
  },
  response: {
    throttleTimeMs: int32.or(0),
    errorCode: int16,
    unknownStates: array(string).or([]),
    transactions: structs({ transactionalId: string, producerId: int64, state: string }).or([]),
  },
});

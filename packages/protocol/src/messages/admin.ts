// The requests that change topics, configs and leadership. A broker passes them on to the controller.
import { defineApi } from "../wire/api.ts";
import { array, boolean, int8, int16, int32, int64, nullableArray } from "../wire/schema.ts";
import { nullableString, string, struct, structs, uuid, ZERO_UUID } from "../wire/schema.ts";

export const ResourceType = { TOPIC: 2, BROKER: 4 } as const;
export const ConfigSource = { TOPIC: 1, STATIC_BROKER: 4, DEFAULT: 5 } as const;
export const ConfigOperation = { SET: 0, DELETE: 1, APPEND: 2, SUBTRACT: 3 } as const;
export const ElectionType = { preferred: 0, unclean: 1 } as const;

const throttleTimeMs = int32.or(0);
const outcome = { errorCode: int16, errorMessage: nullableString.or(null) };
const resource = { resourceType: int8, resourceName: string };
const configInForce = {
  name: string,
  value: nullableString,
  readOnly: boolean,
  source: int8,
  isSensitive: boolean.or(false),
};
const topicPartitions = nullableArray(struct({ name: string, partitions: array(int32) }));
const partitionOutcomes = structs({ name: string, partitions: structs({ index: int32, ...outcome }) });

export const CreateTopics = defineApi({
  key: 19,
  name: "CreateTopics",
  versions: [2, 7],
  flexibleFrom: 5,
  request: {
    topics: structs({
      name: string,
      numPartitions: int32.or(-1),
      replicationFactor: int16.or(-1),
      assignments: structs({ index: int32, replicas: array(int32) }).or([]),
      configs: structs({ name: string, value: nullableString }).or([]),
    }),
    timeoutMs: int32,
    validateOnly: boolean.or(false),
  },
  response: {
    throttleTimeMs,
    topics: structs({
      name: string,
      id: uuid.since(7, ZERO_UUID),
      ...outcome,
      numPartitions: int32.since(5, -1),
      replicationFactor: int16.since(5, -1),
      configs: nullableArray(struct(configInForce)).since(5, []),
    }),
  },
});

export const DeleteTopics = defineApi({
  key: 20,
  name: "DeleteTopics",
  versions: [1, 6],
  sends: [1, 5],
  flexibleFrom: 4,
  // From v6 each topic is given by either its name or its id.
  request: {
    topics: structs({ name: nullableString.or(null), id: uuid.or(ZERO_UUID) }).since(6, []),
    names: array(string).before(6, []),
    timeoutMs: int32,
  },
  response: {
    throttleTimeMs,
    topics: structs({
      name: nullableString,
      id: uuid.since(6, ZERO_UUID),
      errorCode: int16,
      errorMessage: nullableString.since(5, null),
    }),
  },
});

export const DescribeConfigs = defineApi({
  key: 32,
  name: "DescribeConfigs",
  versions: [1, 4],
  flexibleFrom: 4,
  request: {
    resources: structs({ ...resource, keys: nullableArray(string).or(null) }),
    includeSynonyms: boolean.or(false),
    includeDocumentation: boolean.since(3, false),
  },
  response: {
    throttleTimeMs,
    results: structs({
      ...outcome,
      ...resource,
      configs: structs({
        ...configInForce,
        synonyms: structs({ name: string, value: nullableString, source: int8 }).or([]),
        /** Kafka's ConfigType, in which 0 is unknown. */
        type: int8.since(3, 0),
        documentation: nullableString.since(3, null),
      }),
    }),
  },
});

export const AlterConfigs = defineApi({
  key: 33,
  name: "AlterConfigs",
  versions: [0, 2],
  flexibleFrom: 2,
  request: {
    resources: structs({ ...resource, configs: structs({ name: string, value: nullableString }) }),
    validateOnly: boolean.or(false),
  },
  response: { throttleTimeMs, results: structs({ ...outcome, ...resource }) },
});

export const IncrementalAlterConfigs = defineApi({
  key: 44,
  name: "IncrementalAlterConfigs",
  versions: [0, 1],
  flexibleFrom: 1,
  request: {
    resources: structs({ ...resource, configs: structs({ name: string, operation: int8, value: nullableString }) }),
    validateOnly: boolean.or(false),
  },
  response: { throttleTimeMs, results: structs({ ...outcome, ...resource }) },
});

export const CreatePartitions = defineApi({
  key: 37,
  name: "CreatePartitions",
  versions: [0, 3],
  flexibleFrom: 2,
  request: {
    topics: structs({
      name: string,
      count: int32,
      assignments: nullableArray(struct({ replicas: array(int32) })).or(null),
    }),
    timeoutMs: int32,
    validateOnly: boolean.or(false),
  },
  response: { throttleTimeMs, topics: structs({ name: string, ...outcome }) },
});

export const ElectLeaders = defineApi({
  key: 43,
  name: "ElectLeaders",
  versions: [0, 2],
  sends: [1, 2],
  flexibleFrom: 2,
  request: { electionType: int8.since(1, ElectionType.preferred), topics: topicPartitions, timeoutMs: int32 },
  response: { throttleTimeMs, errorCode: int16.since(1, 0), topics: partitionOutcomes },
});

const allowReplicationFactorChange = boolean.since(1, true);

export const AlterPartitionReassignments = defineApi({
  key: 45,
  name: "AlterPartitionReassignments",
  versions: [0, 1],
  flexibleFrom: 0,
  request: {
    timeoutMs: int32,
    allowReplicationFactorChange,
    topics: structs({ name: string, partitions: structs({ index: int32, replicas: nullableArray(int32) }) }),
  },
  response: { throttleTimeMs, allowReplicationFactorChange, ...outcome, topics: partitionOutcomes },
});

export const ListPartitionReassignments = defineApi({
  key: 46,
  name: "ListPartitionReassignments",
  versions: [0, 0],
  flexibleFrom: 0,
  request: { timeoutMs: int32, topics: topicPartitions },
  response: {
    throttleTimeMs,
    ...outcome,
    topics: structs({
      name: string,
      partitions: structs({ index: int32, replicas: array(int32), adding: array(int32), removing: array(int32) }),
    }),
  },
});

export const DescribeLogDirs = defineApi({
  key: 35,
  name: "DescribeLogDirs",
  versions: [1, 5],
  flexibleFrom: 2,
  request: { topics: topicPartitions },
  response: {
    throttleTimeMs,
    errorCode: int16.since(3, 0),
    results: structs({
      errorCode: int16,
      logDir: string,
      topics: structs({
        name: string,
        partitions: structs({ index: int32, sizeBytes: int64, offsetLag: int64.or(0), isFuture: boolean.or(false) }),
      }),
      /** The size of the disk. -1 is Kafka's value for a size that is not known. */
      totalBytes: int64.since(4, -1),
      usableBytes: int64.since(4, -1),
      isCordoned: boolean.since(5, false),
    }),
  },
});

export const AlterReplicaLogDirs = defineApi({
  key: 34,
  name: "AlterReplicaLogDirs",
  versions: [1, 2],
  flexibleFrom: 2,
  request: { dirs: structs({ path: string, topics: structs({ name: string, partitions: array(int32) }) }) },
  response: {
    throttleTimeMs,
    topics: structs({ name: string, partitions: structs({ index: int32, errorCode: int16 }) }),
  },
});

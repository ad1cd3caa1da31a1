// The requests that change topics, configs and leadership. A broker passes them on to the controller.
import { defineApi } from "../wire/api.ts";
import { array, boolean, int8, int16, int32, int64, nullableArray } from "../wire/schema.ts";
import { nullableString, string, struct, structs } from "../wire/schema.ts";

export const ResourceType = { TOPIC: 2, BROKER: 4 } as const;
export const ConfigSource = { TOPIC: 1, STATIC_BROKER: 4, DEFAULT: 5 } as const;
export const ConfigOperation = { SET: 0, DELETE: 1, APPEND: 2, SUBTRACT: 3 } as const;
export const ElectionType = { preferred: 0, unclean: 1 } as const;

const throttleTimeMs = int32.or(0);
const outcome = { errorCode: int16, errorMessage: nullableString.or(null) };
const resource = { resourceType: int8, resourceName: string };
const topicPartitions = nullableArray(struct({ name: string, partitions: array(int32) }));
const partitionOutcomes = structs({ name: string, partitions: structs({ index: int32, ...outcome }) });

export const CreateTopics = defineApi({
  key: 19,
  name: "CreateTopics",
  versions: [3, 4],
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
  response: { throttleTimeMs, topics: structs({ name: string, ...outcome }) },
});

export const DeleteTopics = defineApi({
  key: 20,
  name: "DeleteTopics",
  versions: [1, 3],
  request: { names: array(string), timeoutMs: int32 },
  response: { throttleTimeMs, topics: structs({ name: string, errorCode: int16 }) },
});

export const DescribeConfigs = defineApi({
  key: 32,
  name: "DescribeConfigs",
  versions: [1, 2],
  request: {
    resources: structs({ ...resource, keys: nullableArray(string).or(null) }),
    includeSynonyms: boolean.or(false),
  },
  response: {
    throttleTimeMs,
    results: structs({
      ...outcome,
      ...resource,
      configs: structs({
        name: string,
        value: nullableString,
        readOnly: boolean,
        source: int8,
        isSensitive: boolean.or(false),
        synonyms: structs({ name: string, value: nullableString, source: int8 }).or([]),
      }),
    }),
  },
});

export const AlterConfigs = defineApi({
  key: 33,
  name: "AlterConfigs",
  versions: [0, 1],
  request: {
    resources: structs({ ...resource, configs: structs({ name: string, value: nullableString }) }),
    validateOnly: boolean.or(false),
  },
  response: { throttleTimeMs, results: structs({ ...outcome, ...resource }) },
});

export const IncrementalAlterConfigs = defineApi({
  key: 44,
  name: "IncrementalAlterConfigs",
  versions: [0, 0],
  request: {
    resources: structs({ ...resource, configs: structs({ name: string, operation: int8, value: nullableString }) }),
    validateOnly: boolean.or(false),
  },
  response: { throttleTimeMs, results: structs({ ...outcome, ...resource }) },
});

export const CreatePartitions = defineApi({
  key: 37,
  name: "CreatePartitions",
  versions: [0, 1],
  request: {
    topics: structs({ name: string, count: int32, assignments: nullableArray(array(int32)).or(null) }),
    timeoutMs: int32,
    validateOnly: boolean.or(false),
  },
  response: { throttleTimeMs, topics: structs({ name: string, ...outcome }) },
});

export const ElectLeaders = defineApi({
  key: 43,
  name: "ElectLeaders",
  versions: [1, 1],
  request: { electionType: int8, topics: topicPartitions, timeoutMs: int32 },
  response: { throttleTimeMs, errorCode: int16, topics: partitionOutcomes },
});

export const AlterPartitionReassignments = defineApi({
  key: 45,
  name: "AlterPartitionReassignments",
  versions: [0, 0],
  flexibleFrom: 0,
  request: {
    timeoutMs: int32,
    topics: structs({ name: string, partitions: structs({ index: int32, replicas: nullableArray(int32) }) }),
  },
  response: { throttleTimeMs, ...outcome, topics: partitionOutcomes },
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
  versions: [1, 1],
  request: { topics: topicPartitions },
  response: {
    throttleTimeMs,
    results: structs({
      errorCode: int16,
      logDir: string,
      topics: structs({
        name: string,
        partitions: structs({ index: int32, sizeBytes: int64, offsetLag: int64.or(0), isFuture: boolean.or(false) }),
      }),
    }),
  },
});

export const AlterReplicaLogDirs = defineApi({
  key: 34,
  name: "AlterReplicaLogDirs",
  versions: [1, 1],
  request: { dirs: structs({ path: string, topics: structs({ name: string, partitions: array(int32) }) }) },
  response: {
    throttleTimeMs,
    topics: structs({ name: string, partitions: structs({ index: int32, errorCode: int16 }) }),
  },
});

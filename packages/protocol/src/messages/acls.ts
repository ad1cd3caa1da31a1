// Access control lists. tidemark has none, and answers as a Kafka without an authorizer does.
import { defineApi } from "../wire/api.ts";
import { int8, int16, int32, nullableString, string, structs } from "../wire/schema.ts";

/** An operation's index here is its number in the protocol. */
const OPERATIONS = [
  "UNKNOWN",
  "ANY",
  "ALL",
  "READ",
  "WRITE",
  "CREATE",
  "DELETE",
  "ALTER",
  "DESCRIBE",
  "CLUSTER_ACTION",
  "DESCRIBE_CONFIGS",
  "ALTER_CONFIGS",
  "IDEMPOTENT_WRITE",
];

const bitsOf = (...names: string[]): number => names.reduce((bits, name) => bits | (1 << OPERATIONS.indexOf(name)), 0);

const ON_ANY_RESOURCE = ["DESCRIBE", "DESCRIBE_CONFIGS", "ALTER_CONFIGS"];
const ALL_OPERATIONS = {
  topic: bitsOf(...ON_ANY_RESOURCE, "READ", "WRITE", "CREATE", "DELETE", "ALTER"),
  group: bitsOf(...ON_ANY_RESOURCE, "READ", "DELETE"),
  cluster: bitsOf(...ON_ANY_RESOURCE, "CREATE", "ALTER", "CLUSTER_ACTION", "IDEMPOTENT_WRITE"),
};

export const OPERATIONS_NOT_ASKED_FOR = -(2 ** 31);

/** Without an authorizer, a client may do all that can be done to a resource. Each operation is one bit. */
export const authorizedOperations = (resource: keyof typeof ALL_OPERATIONS, isAskedFor: boolean): number =>
  isAskedFor ? ALL_OPERATIONS[resource] : OPERATIONS_NOT_ASKED_FOR;

const throttleTimeMs = int32.or(0);
const outcome = { errorCode: int16, errorMessage: nullableString.or(null) };
const resource = { resourceType: int8, resourceName: string, patternType: int8 };
const grant = { principal: string, host: string, operation: int8, permissionType: int8 };
/** In a filter, a null field matches any value. */
const filter = { ...resource, resourceName: nullableString, ...grant, principal: nullableString, host: nullableString };

export const DescribeAcls = defineApi({
  key: 29,
  name: "DescribeAcls",
  versions: [1, 3],
  flexibleFrom: 2,
  request: filter,
  response: { throttleTimeMs, ...outcome, resources: structs({ ...resource, acls: structs(grant) }).or([]) },
});

export const CreateAcls = defineApi({
  key: 30,
  name: "CreateAcls",
  versions: [1, 3],
  flexibleFrom: 2,
  request: { creations: structs({ ...resource, ...grant }) },
  response: { throttleTimeMs, results: structs(outcome) },
});

export const DeleteAcls = defineApi({
  key: 31,
  name: "DeleteAcls",
  versions: [1, 3],
  flexibleFrom: 2,
  request: { filters: structs(filter) },
  response: {
    throttleTimeMs,
    results: structs({ ...outcome, deleted: structs({ ...outcome, ...resource, ...grant }).or([]) }),
  },
});

// Requests are encoded, and responses decoded, by the classes that Kafka generates from its message definitions.
// KafkaCodec also fails a response unless Kafka would have written the very same bytes. Field names here are Kafka's.
import { buildBatch, ErrorCode, ZERO_UUID } from "@tidemark/protocol";
import { afterAll, beforeAll, expect, test } from "vitest";
import { java } from "./support/clients.ts";
import { InteropCluster } from "./support/cluster.ts";
import { Program } from "../support/programs.ts";

let cluster: InteropCluster;
let codec: Program;
let answer: (line: string) => void;

beforeAll(async () => {
  cluster = await InteropCluster.start(2, {
    "offsets.topic.num.partitions": "1",
    "offsets.topic.replication.factor": "1",
    "transaction.state.log.replication.factor": "1",
    "transaction.state.log.min.isr": "1",
    "transaction.version": "2",
  });
  await cluster.nodes.stop(2);
  await cluster.createTopic("t", [[1]]);
  await cluster.coordinatorOf("g");
  const { host, port } = cluster.address(1);
  codec = new Program(java("KafkaCodec", host, `${port}`), { onLine: (line) => answer(line) });
});

afterAll(() => cluster?.close());

async function call(api: string, version: number, body: object) {
  const line = new Promise<string>((resolve) => (answer = resolve));
  codec.write(`${JSON.stringify({ api, version, body })}\n`);
  const response = JSON.parse(await Promise.race([line, codec.exited.then(() => codec.finish())]));
  if (response.problem) throw new Error(`${api} v${version}: ${response.problem}`);
  return response;
}

const base64 = (data: string | Buffer) => Buffer.from(data).toString("base64");
const timeoutMs = 10_000;
const ok = { errorCode: 0 };
let names = 0;

async function newTopic() {
  const name = `topic-${names++}`;
  await cluster.createTopic(name, [[1]]);
  return name;
}

const records = base64(buildBatch([{ timestamp: Date.now(), value: "a" }]));
const idOf = async (topic: string) => (await cluster.nodes.metadata())!.topics.get(topic)!.id;

/** Newer versions give a topic by its id. */
const nameOrId = async (name: string, isById: boolean, field = "name") =>
  isById ? { topicId: await idOf(name) } : { [field]: name };

const produce = async (version: number, name: string) =>
  call("Produce", version, {
    transactionalId: null,
    acks: -1,
    timeoutMs,
    topicData: [{ ...(await nameOrId(name, version >= 13)), partitionData: [{ index: 0, records }] }],
  });

async function topicOfTwoRecords() {
  const name = await newTopic();
  await produce(7, name);
  await produce(7, name);
  return name;
}

// Kafka's codec demands each field that a version has, and passes over others that have their defaults.
const dynamic = { groupInstanceId: null, reason: null };

async function joinedGroup(version = 2) {
  const groupId = `group-${names++}`;
  const protocols = [{ name: "range", metadata: base64("wish") }];
  const request = { groupId, sessionTimeoutMs: 60_000, rebalanceTimeoutMs: 60_000, protocolType: "test", protocols };
  let joined = await call("JoinGroup", version, { ...request, ...dynamic, memberId: "" });
  if (version >= 4) {
    expect(joined.errorCode).toBe(ErrorCode.MEMBER_ID_REQUIRED);
    joined = await call("JoinGroup", version, { ...request, ...dynamic, memberId: joined.memberId });
  }
  return { joined, member: { groupId, generationId: joined.generationId, memberId: joined.memberId, ...dynamic } };
}

async function stableGroup(version = 2) {
  const { member } = await joinedGroup();
  const assignments = [{ memberId: member.memberId, assignment: base64("share") }];
  return {
    member,
    synced: await call("SyncGroup", version, { ...member, protocolType: "test", protocolName: "range", assignments }),
  };
}

async function committedGroup(version = 6) {
  const groupId = `group-${names++}`;
  const partitions = [{ partitionIndex: 0, committedOffset: 42, committedLeaderEpoch: 7, committedMetadata: "note" }];
  const request = { groupId, generationIdOrMemberEpoch: -1, memberId: "", retentionTimeMs: -1, ...dynamic };
  const topic = await nameOrId("t", version >= 10);
  const committed = await call("OffsetCommit", version, { ...request, topics: [{ ...topic, partitions }] });
  expect(committed.topics).toEqual([{ ...topic, partitions: [{ partitionIndex: 0, ...ok }] }]);
  return groupId;
}

async function fetchCommit(version: number, groupId: string) {
  const wanted = { groupId, topics: [{ ...(await nameOrId("t", version >= 10)), partitionIndexes: [0] }] };
  const response = await call("OffsetFetch", version, {
    ...(version < 8 ? wanted : { groups: [{ ...wanted, memberId: null, memberEpoch: -1 }] }),
    requireStable: false,
  });
  return (response.groups?.[0] ?? response).topics[0].partitions[0];
}

async function consumerMember(version = 1) {
  const member = { groupId: `group-${names++}`, memberId: "m", memberEpoch: 0, instanceId: null, rackId: "east" };
  const wish = { subscribedTopicNames: ["t"], subscribedTopicRegex: null, serverAssignor: "range" };
  const request = { ...member, ...wish, rebalanceTimeoutMs: 60_000, topicPartitions: [] };
  return { groupId: member.groupId, joined: await call("ConsumerGroupHeartbeat", version, request) };
}

const SECURITY_DISABLED = { errorCode: ErrorCode.SECURITY_DISABLED };
const ANY_ACL = {
  resourceTypeFilter: 1,
  resourceNameFilter: null,
  patternTypeFilter: 1,
  principalFilter: null,
  hostFilter: null,
  operation: 1,
  permissionType: 1,
};

async function retentionOf(version: number, resourceName: string) {
  const resources = [{ resourceType: 2, resourceName, configurationKeys: ["retention.ms"] }];
  return (await call("DescribeConfigs", version, { resources, includeSynonyms: true, includeDocumentation: false }))
    .results[0].configs;
}

async function altersRetention(api: string, version: number) {
  const resourceName = await newTopic();
  const resources = [
    { resourceType: 2, resourceName, configs: [{ name: "retention.ms", configOperation: 0, value: "9000" }] },
  ];
  expect((await call(api, version, { resources, validateOnly: false })).responses).toMatchObject([
    { ...ok, resourceName },
  ]);
  expect(await retentionOf(2, resourceName)).toMatchObject([{ value: "9000", configSource: 1 }]);
}

async function newProducer() {
  const transactionalId = `id-${names++}`;
  await call("FindCoordinator", 1, { key: transactionalId, keyType: 1 });
  const request = { transactionalId, transactionTimeoutMs: 600_000, producerId: -1, producerEpoch: -1 };
  const { producerId, producerEpoch } = await call("InitProducerId", 4, request);
  return { transactionalId, producerId, producerEpoch };
}

async function openTransaction(version = 3) {
  const producer = await newProducer();
  const topics = [{ name: "t", partitions: [0] }];
  const { transactionalId, producerId, producerEpoch } = producer;
  const response = await call(
    "AddPartitionsToTxn",
    version,
    version >= 4
      ? { transactions: [{ ...producer, verifyOnly: false, topics }] }
      : {
          v3AndBelowTransactionalId: transactionalId,
          v3AndBelowProducerId: producerId,
          v3AndBelowProducerEpoch: producerEpoch,
          v3AndBelowTopics: topics,
        },
  );
  expect(response.resultsByTopicV3AndBelow ?? response.resultsByTransaction[0].topicResults).toEqual([
    { name: "t", resultsByPartition: [{ partitionIndex: 0, partitionErrorCode: 0 }] },
  ]);
  return producer;
}

async function writeMarker(version: number, name: string) {
  const marker = { producerId: 77, producerEpoch: 2, transactionResult: true, coordinatorEpoch: 3 };
  const markers = [
    { ...marker, ...(version >= 2 && { transactionVersion: 2 }), topics: [{ name, partitionIndexes: [0] }] },
  ];
  expect((await call("WriteTxnMarkers", version, { markers })).markers).toEqual([
    { producerId: 77, topics: [{ name, partitions: [{ partitionIndex: 0, ...ok }] }] },
  ]);
}

const CHECKS: Record<string, (version: number) => Promise<void>> = {
  async Produce(version) {
    const name = await topicOfTwoRecords();
    expect((await produce(version, name)).responses).toMatchObject([
      { ...(await nameOrId(name, version >= 13)), partitionResponses: [{ ...ok, baseOffset: 2, logAppendTimeMs: -1 }] },
    ]);
  },
  async Fetch(version) {
    const topic = await nameOrId(await topicOfTwoRecords(), version >= 13, "topic");
    const partitions = [
      {
        partition: 0,
        currentLeaderEpoch: 0,
        fetchOffset: 1,
        lastFetchedEpoch: -1,
        logStartOffset: -1,
        partitionMaxBytes: 9999,
      },
    ];
    const session = { sessionId: 0, sessionEpoch: -1, forgottenTopicsData: [], rackId: "" };
    const request = {
      ...session,
      replicaId: -1,
      maxWaitMs: 0,
      minBytes: 1,
      maxBytes: 9999,
      isolationLevel: 0,
      topics: [{ ...topic, partitions }],
    };
    const recordsSizeInBytes = Buffer.from(records, "base64").length;
    expect((await call("Fetch", version, request)).responses).toMatchObject([
      { ...topic, partitions: [{ ...ok, highWatermark: 2, lastStableOffset: 2, recordsSizeInBytes }] },
    ]);
  },
  async ListOffsets(version) {
    const name = await topicOfTwoRecords();
    const topics = [{ name, partitions: [{ partitionIndex: 0, currentLeaderEpoch: 0, timestamp: -1 }] }];
    const response = await call("ListOffsets", version, { replicaId: -1, isolationLevel: 0, topics, timeoutMs });
    expect(response.topics).toMatchObject([{ name, partitions: [{ ...ok, timestamp: -1, offset: 2 }] }]);
  },
  async Metadata(version) {
    const flags = {
      allowAutoTopicCreation: true,
      includeClusterAuthorizedOperations: false,
      includeTopicAuthorizedOperations: false,
    };
    expect(await call("Metadata", version, { topics: [{ name: "t", topicId: ZERO_UUID }], ...flags })).toMatchObject({
      brokers: [{ nodeId: 1, ...cluster.address(1) }],
      topics: [
        {
          ...ok,
          name: "t",
          ...(version >= 10 && { topicId: await idOf("t") }),
          partitions: [{ ...ok, partitionIndex: 0, leaderId: 1, replicaNodes: [1], isrNodes: [1] }],
        },
      ],
    });
  },
  async ApiVersions(version) {
    const response = await call("ApiVersions", version, {
      clientSoftwareName: "test",
      clientSoftwareVersion: "1",
      clusterId: null,
      nodeId: -1,
    });
    expect(response.apiKeys).toContainEqual({ apiKey: 1, minVersion: 4, maxVersion: 18 });
  },
  async InitProducerId(version) {
    const init = () =>
      call("InitProducerId", version, {
        transactionalId: null,
        transactionTimeoutMs: 1,
        producerId: -1,
        producerEpoch: -1,
      });
    const first = await init();
    expect(await init()).toMatchObject({ ...ok, producerId: first.producerId + 1, producerEpoch: 0 });
  },
  async AddPartitionsToTxn(version) {
    await openTransaction(version);
  },
  async AddOffsetsToTxn(version) {
    expect(await call("AddOffsetsToTxn", version, { ...(await newProducer()), groupId: "g" })).toMatchObject(ok);
  },
  async TxnOffsetCommit(version) {
    const request = { ...(await newProducer()), groupId: `group-${names++}` };
    await call("AddOffsetsToTxn", 0, request);
    const partitions = [{ partitionIndex: 0, committedOffset: 1, committedLeaderEpoch: -1, committedMetadata: "" }];
    const member = { generationId: -1, generationIdOrMemberEpoch: -1, memberId: "", groupInstanceId: null };
    const topic = await nameOrId("t", version >= 6);
    const response = await call("TxnOffsetCommit", version, {
      ...request,
      ...member,
      topics: [{ ...topic, partitions }],
    });
    expect(response.topics).toEqual([{ ...topic, partitions: [{ partitionIndex: 0, ...ok }] }]);
  },
  async EndTxn(version) {
    const response = await call("EndTxn", version, { ...(await openTransaction()), committed: true });
    expect(response).toMatchObject({ ...ok, ...(version >= 5 && { producerEpoch: 1 }) });
  },
  WriteTxnMarkers: async (version) => writeMarker(version, await newTopic()),
  async DescribeProducers(version) {
    const name = await newTopic();
    await writeMarker(1, name);
    const { topics } = await call("DescribeProducers", version, { topics: [{ name, partitionIndexes: [0] }] });
    expect(topics[0].partitions[0].activeProducers).toMatchObject([
      { producerId: 77, producerEpoch: 2, lastSequence: -1, coordinatorEpoch: 3, currentTxnStartOffset: -1 },
    ]);
  },
  async DescribeTransactions(version) {
    const producer = await openTransaction();
    const response = await call("DescribeTransactions", version, { transactionalIds: [producer.transactionalId] });
    expect(response.transactionStates).toMatchObject([
      {
        ...producer,
        transactionState: "Ongoing",
        transactionTimeoutMs: 600_000,
        topics: [{ topic: "t", partitions: [0] }],
      },
    ]);
  },
  async ListTransactions(version) {
    const { transactionalId, producerId } = await openTransaction();
    const response = await call("ListTransactions", version, {
      stateFilters: [],
      producerIdFilters: [producerId],
      durationFilter: -1,
      transactionalIdPattern: version >= 2 ? "id-.*" : null,
    });
    expect(response.transactionStates).toEqual([{ transactionalId, producerId, transactionState: "Ongoing" }]);
  },
  async OffsetForLeaderEpoch(version) {
    const topic = await topicOfTwoRecords();
    const topics = [{ topic, partitions: [{ partition: 0, currentLeaderEpoch: 0, leaderEpoch: 0 }] }];
    const response = await call("OffsetForLeaderEpoch", version, { replicaId: -1, topics });
    expect(response.topics).toEqual([{ topic, partitions: [{ ...ok, partition: 0, leaderEpoch: 0, endOffset: 2 }] }]);
  },
  async SaslHandshake(version) {
    const response = await call("SaslHandshake", version, { mechanism: "PLAIN" });
    expect(response).toEqual({ errorCode: ErrorCode.UNSUPPORTED_SASL_MECHANISM, mechanisms: [] });
  },
  async FindCoordinator(version) {
    const response = await call("FindCoordinator", version, {
      ...(version < 4 ? { key: "g" } : { coordinatorKeys: ["g"] }),
      keyType: 0,
    });
    expect(version < 4 ? response : response.coordinators[0]).toMatchObject({
      ...ok,
      nodeId: 1,
      ...cluster.address(1),
    });
  },
  async OffsetCommit(version) {
    const expected = { committedOffset: 42, committedLeaderEpoch: version >= 6 ? 7 : -1, metadata: "note" };
    expect(await fetchCommit(5, await committedGroup(version))).toMatchObject(expected);
  },
  async OffsetFetch(version) {
    expect(await fetchCommit(version, await committedGroup())).toMatchObject({
      ...ok,
      committedOffset: 42,
      metadata: "note",
    });
  },
  async JoinGroup(version) {
    const { joined, member } = await joinedGroup(version);
    const members = [{ memberId: member.memberId, metadata: base64("wish") }];
    expect(joined).toMatchObject({ ...ok, generationId: 1, protocolName: "range", leader: member.memberId, members });
  },
  async SyncGroup(version) {
    expect((await stableGroup(version)).synced).toMatchObject({ ...ok, assignment: base64("share") });
  },
  async Heartbeat(version) {
    const { member } = await stableGroup();
    expect(await call("Heartbeat", version, member)).toMatchObject(ok);
    expect(await call("Heartbeat", version, { ...member, generationId: 9 })).toMatchObject({
      errorCode: ErrorCode.ILLEGAL_GENERATION,
    });
  },
  async LeaveGroup(version) {
    const { member } = await stableGroup();
    const leave = async () => {
      const response = await call(
        "LeaveGroup",
        version,
        version < 3 ? member : { groupId: member.groupId, members: [member] },
      );
      return version < 3 ? response : response.members[0];
    };
    expect(await leave()).toMatchObject(ok);
    expect(await leave()).toMatchObject({ errorCode: ErrorCode.UNKNOWN_MEMBER_ID });
  },
  async DescribeGroups(version) {
    const { groupId, memberId } = (await stableGroup()).member;
    const members = [
      { memberId, clientId: "kafka-codec", memberMetadata: base64("wish"), memberAssignment: base64("share") },
    ];
    expect(
      (await call("DescribeGroups", version, { groups: [groupId], includeAuthorizedOperations: false })).groups,
    ).toMatchObject([{ ...ok, groupId, groupState: "Stable", protocolType: "test", protocolData: "range", members }]);
  },
  async ListGroups(version) {
    const { groupId } = (await stableGroup()).member;
    const { groups } = await call("ListGroups", version, {
      statesFilter: version >= 4 ? ["stable"] : [],
      typesFilter: [],
    });
    const newer = { ...(version >= 4 && { groupState: "Stable" }), ...(version >= 5 && { groupType: "classic" }) };
    expect(groups).toContainEqual({ groupId, protocolType: "test", ...newer });
  },
  async ConsumerGroupHeartbeat(version) {
    const assignment = { topicPartitions: [{ topicId: await idOf("t"), partitions: [0] }] };
    expect((await consumerMember(version)).joined).toMatchObject({ ...ok, memberId: "m", memberEpoch: 2, assignment });
  },
  async ConsumerGroupDescribe(version) {
    const { groupId } = await consumerMember();
    const assignment = { topicPartitions: [{ topicId: await idOf("t"), topicName: "t", partitions: [0] }] };
    const members = [
      { memberId: "m", rackId: "east", subscribedTopicNames: ["t"], assignment, targetAssignment: assignment },
    ];
    const request = { groupIds: [groupId], includeAuthorizedOperations: false };
    expect((await call("ConsumerGroupDescribe", version, request)).groups).toMatchObject([
      { ...ok, groupId, groupState: "Stable", groupEpoch: 2, assignorName: "range", members },
    ]);
  },
  async DescribeAcls(version) {
    expect(await call("DescribeAcls", version, ANY_ACL)).toMatchObject(SECURITY_DISABLED);
  },
  async CreateAcls(version) {
    const resource = { resourceType: 2, resourceName: "t", resourcePatternType: 3 };
    const creations = [{ ...resource, principal: "User:a", host: "*", operation: 3, permissionType: 3 }];
    expect((await call("CreateAcls", version, { creations })).results).toMatchObject([SECURITY_DISABLED]);
  },
  async DeleteAcls(version) {
    expect((await call("DeleteAcls", version, { filters: [ANY_ACL] })).filterResults).toMatchObject([
      SECURITY_DISABLED,
    ]);
  },
  async DeleteGroups(version) {
    const groupId = await committedGroup();
    expect((await call("DeleteGroups", version, { groupsNames: [groupId] })).results).toMatchObject([
      { groupId, ...ok },
    ]);
    expect(await fetchCommit(5, groupId)).toMatchObject({ committedOffset: -1 });
  },
  async OffsetDelete(version) {
    const groupId = await committedGroup();
    const response = await call("OffsetDelete", version, {
      groupId,
      topics: [{ name: "t", partitions: [{ partitionIndex: 0 }] }],
    });
    expect(response).toMatchObject({ ...ok, topics: [{ name: "t", partitions: [ok] }] });
    expect(await fetchCommit(5, groupId)).toMatchObject({ committedOffset: -1 });
  },
  async CreateTopics(version) {
    const name = `created-${version}`;
    const topics = [
      {
        name,
        numPartitions: 2,
        replicationFactor: 1,
        assignments: [],
        configs: [{ name: "retention.ms", value: "7000" }],
      },
    ];
    expect((await call("CreateTopics", version, { topics, timeoutMs, validateOnly: false })).topics).toMatchObject([
      {
        name,
        ...ok,
        ...(version >= 5 && {
          numPartitions: 2,
          configs: expect.arrayContaining([expect.objectContaining({ value: "7000" })]),
        }),
        ...(version >= 7 && { topicId: await idOf(name) }),
      },
    ]);
    expect(await cluster.partition(name, 1)).toMatchObject({ replicas: [1] });
    expect(await retentionOf(2, name)).toMatchObject([{ value: "7000" }]);
  },
  async DeleteTopics(version) {
    const name = await newTopic();
    const topics = [{ name: null, topicId: await idOf(name) }];
    const response = await call("DeleteTopics", version, {
      ...(version < 6 ? { topicNames: [name] } : { topics }),
      timeoutMs,
    });
    expect(response.responses).toMatchObject([{ name, ...ok }]);
    expect(await cluster.partition(name)).toBeUndefined();
  },
  async DeleteRecords(version) {
    const name = await topicOfTwoRecords();
    const topics = [{ name, partitions: [{ partitionIndex: 0, offset: 1 }] }];
    expect((await call("DeleteRecords", version, { topics, timeoutMs })).topics).toEqual([
      { name, partitions: [{ ...ok, partitionIndex: 0, lowWatermark: 1 }] },
    ]);
  },
  async DescribeCluster(version) {
    const request = { includeClusterAuthorizedOperations: false, endpointType: 1, includeFencedBrokers: version >= 2 };
    const fenced = version >= 2 ? [{ brokerId: 2, isFenced: true }] : [];
    expect(await call("DescribeCluster", version, request)).toMatchObject({
      ...ok,
      controllerId: 1,
      brokers: [{ brokerId: 1, ...cluster.address(1) }, ...fenced],
    });
  },
  async DescribeConfigs(version) {
    expect(await retentionOf(version, "t")).toMatchObject([
      { name: "retention.ms", value: "604800000", readOnly: false, configSource: 5 },
    ]);
  },
  AlterConfigs: (version) => altersRetention("AlterConfigs", version),
  IncrementalAlterConfigs: (version) => altersRetention("IncrementalAlterConfigs", version),
  async CreatePartitions(version) {
    const name = await newTopic();
    const topics = [{ name, count: 2, assignments: [{ brokerIds: [1] }] }];
    expect((await call("CreatePartitions", version, { topics, timeoutMs, validateOnly: false })).results).toMatchObject(
      [{ name, ...ok }],
    );
    expect(await cluster.partition(name, 1)).toMatchObject({ replicas: [1] });
  },
  async ElectLeaders(version) {
    const response = await call("ElectLeaders", version, {
      electionType: 0,
      topicPartitions: [{ topic: "t", partitions: [0] }],
      timeoutMs,
    });
    expect(response.replicaElectionResults).toMatchObject([
      { topic: "t", partitionResult: [{ partitionId: 0, errorCode: ErrorCode.ELECTION_NOT_NEEDED }] },
    ]);
  },
  async AlterPartitionReassignments(version) {
    const topics = [{ name: "t", partitions: [{ partitionIndex: 0, replicas: null }] }];
    expect(
      (await call("AlterPartitionReassignments", version, { timeoutMs, topics, allowReplicationFactorChange: true }))
        .responses,
    ).toMatchObject([
      { name: "t", partitions: [{ partitionIndex: 0, errorCode: ErrorCode.NO_REASSIGNMENT_IN_PROGRESS }] },
    ]);
  },
  async DescribeLogDirs(version) {
    const topic = await topicOfTwoRecords();
    const partitions = [
      { partitionIndex: 0, partitionSize: 2 * Buffer.from(records, "base64").length, isFutureKey: false },
    ];
    expect((await call("DescribeLogDirs", version, { topics: [{ topic, partitions: [0] }] })).results).toMatchObject([
      { ...ok, logDir: cluster.nodes.dataFolder(1).dir, topics: [{ name: topic, partitions }] },
    ]);
  },
  async AlterReplicaLogDirs(version) {
    const dirs = [{ path: "/elsewhere", topics: [{ name: "t", partitions: [0] }] }];
    expect((await call("AlterReplicaLogDirs", version, { dirs })).results).toEqual([
      { topicName: "t", partitions: [{ partitionIndex: 0, errorCode: ErrorCode.LOG_DIR_NOT_FOUND }] },
    ]);
  },
  async ListPartitionReassignments(version) {
    // Broker 2 is down, so the move stays in progress.
    const name = await newTopic();
    await call("AlterPartitionReassignments", 0, {
      timeoutMs,
      topics: [{ name, partitions: [{ partitionIndex: 0, replicas: [2] }] }],
    });
    const response = await call("ListPartitionReassignments", version, {
      timeoutMs,
      topics: [{ name, partitionIndexes: [0] }],
    });
    expect(response.topics).toEqual([
      { name, partitions: [{ partitionIndex: 0, replicas: [2, 1], addingReplicas: [2], removingReplicas: [1] }] },
    ]);
  },
};

test("Kafka's own codec understands every advertised version, and they are those that Kafka 4.4 serves", async () => {
  const known = await call("names", 0, {});
  const { apiKeys } = await call("ApiVersions", 0, {});
  expect(apiKeys.map(({ apiKey }) => known[apiKey].name).sort()).toEqual(Object.keys(CHECKS).sort());
  for (const { apiKey, minVersion, maxVersion } of apiKeys) {
    const { name, oldest, latest } = known[apiKey];
    // Like Kafka 4, tidemark advertises Produce 0 to 2 only because librdkafka would not compress otherwise.
    expect.soft(minVersion, `the oldest ${name}`).toBe(name === "Produce" ? 0 : oldest);
    expect.soft(maxVersion, `the latest ${name}`).toBe(latest);
    for (let version = oldest; version <= maxVersion; version++) {
      await expect.soft(CHECKS[name](version), `${name} v${version}`).resolves.toBeUndefined();
    }
  }
});

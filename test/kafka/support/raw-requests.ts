// Requests at the edges of the protocol, for a cluster of one broker. Apache Kafka must give the same answers.
import { Admin, Connection, Consumer, Producer } from "@tidemark/client";
import * as kafka from "@tidemark/protocol";
import { buildBatch, errorName, stampBatch, ZERO_UUID } from "@tidemark/protocol";
import { parseAddress, sleep, type Environment } from "@tidemark/runtime";
import { consumerGroups } from "./raw-consumer-groups.ts";
import { transactions } from "./raw-transactions.ts";

export const ONE_BROKER = {
  "offsets.topic.replication.factor": "1",
  "offsets.topic.num.partitions": "1",
  "transaction.state.log.replication.factor": "1",
  "transaction.state.log.min.isr": "1",
  "transaction.state.log.num.partitions": "1",
  "transaction.version": "2",
  "group.initial.rebalance.delay.ms": "0",
  "group.consumer.assignment.interval.ms": "0",
  // By default Kafka lets members of both protocols share a group, which tidemark does not.
  "group.consumer.migration.policy": "disabled",
};

const timeoutMs = 30_000;
const HOUR_MS = 3_600_000;
const NO_SUCH_ID = Buffer.alloc(16, 7).toString("base64url");
const errorsOf = (results) => results.map(({ errorCode }) => errorName(errorCode)).join(" ");
const instancesOf = (members): string =>
  members
    .map((one) => one.groupInstanceId)
    .sort()
    .join();

/** Sends requests to the broker, and keeps the answers. Each part of the test below gets it as `s`. */
class Script {
  /** The answers, keyed by what was tried. Ids that a cluster makes up are left out. */
  readonly answers: Record<string, unknown> = {};
  readonly admin: Admin;

  constructor(
    readonly env: Environment,
    readonly server: string,
  ) {
    this.admin = new Admin(env, { bootstrapServers: server });
  }

  async ask(api, request, version = api.maxVersion) {
    const connection = await Connection.open(this.env, parseAddress(this.server), { clientId: "raw", timeoutMs });
    return connection.request(api, request, 2 * timeoutMs, version).finally(() => connection.close());
  }

  async until(condition: () => Promise<boolean>) {
    for (let tries = 0; !(await condition()); tries++) {
      if (tries > 1200) throw new Error(`Never came true: ${String(condition)}`);
      await sleep(this.env.clock, 50);
    }
  }

  async topic(name: string, config = {}) {
    await this.admin.createTopic(name, { partitions: 1, config });
    await this.admin.listOffsets(name);
  }

  async idOf(name: string) {
    return (await this.ask(kafka.Metadata, { topics: [{ name }] })).topics[0].id;
  }

  async produce(name: string, timestamps: number[], baseOffset = 0) {
    const records = buildBatch(timestamps.map((timestamp) => ({ timestamp, key: "k", value: "v" })));
    stampBatch(records, baseOffset, -1);
    const request = {
      acks: -1,
      timeoutMs,
      topics: [{ name, id: await this.idOf(name), partitions: [{ index: 0, records }] }],
    };
    return errorsOf((await this.ask(kafka.Produce, request)).topics[0].partitions);
  }
}

async function topics(s: Script) {
  const { answers } = s;
  const create = async (...names: string[]) => {
    const configs = [{ name: "retention.ms", value: "5000000" }];
    const request = { topics: names.map((name) => ({ name, numPartitions: 2, configs })), timeoutMs };
    return (await s.ask(kafka.CreateTopics, request)).topics;
  };
  const lookUp = async (topic) =>
    (await s.ask(kafka.Metadata, { topics: [topic], allowAutoTopicCreation: false })).topics[0];
  const remove = async (...topics) => (await s.ask(kafka.DeleteTopics, { topics, timeoutMs })).topics;

  const results = await create("twice", "once", "twice");
  answers["create a topic twice, and another once"] = results.map((one) => `${one.name} ${errorsOf([one])}`).sort();
  const { id, numPartitions, replicationFactor, configs } = results.find(({ name }) => name === "once");
  const retention = configs.find(({ name }) => name === "retention.ms");
  answers["what creation tells"] = [numPartitions, replicationFactor, retention.value, retention.source];
  await s.until(async () => (await lookUp({ name: "once" })).id === id);
  answers["look up the topic that was named twice"] = errorsOf([await lookUp({ name: "twice" })]);
  answers["look up by id"] = (await lookUp({ name: null, id })).name;
  answers["look up an unknown id"] = errorsOf([await lookUp({ name: null, id: NO_SUCH_ID })]);

  const growth = [3, 4].map((count) => ({ name: "once", count }));
  answers["grow a topic twice"] = errorsOf((await s.ask(kafka.CreatePartitions, { topics: growth, timeoutMs })).topics);
  answers["delete a topic twice"] = errorsOf(await remove({ name: "once" }, { name: "once" }));
  answers["delete by both name and id"] = errorsOf(await remove({ name: "once", id }));
  answers["delete by neither"] = errorsOf(await remove({}));
  answers["delete by id"] = (await remove({ id })).map((one) => [one.name, one.id === id, errorsOf([one])]);
  const [again] = await create("once");
  answers["a topic made again has an id of its own"] = ![id, ZERO_UUID].includes(again.id);
  answers["delete by the old id"] = errorsOf(await remove({ id }));
}

async function batches(s: Script) {
  const { answers } = s;
  const now = s.env.clock.now();
  const limit = { "message.timestamp.after.max.ms": HOUR_MS };
  await s.topic("created", limit);
  await s.topic("appended", { ...limit, "message.timestamp.type": "LogAppendTime" });
  answers["a base offset of 5"] = await s.produce("created", [now], 5);
  answers["a timestamp within the limit"] = await s.produce("created", [now + HOUR_MS / 2]);
  answers["one of three timestamps past the limit"] = await s.produce("created", [now, now + 2 * HOUR_MS, now]);
  answers["the same under LogAppendTime"] = await s.produce("appended", [now, now + 2 * HOUR_MS, now]);
  answers["records taken"] = (await s.admin.listOffsets("created"))[0].offset;
}

async function largeCommit(s: Script) {
  await s.admin.createTopic("wide", { partitions: 300 });
  await s.admin.listOffsets("wide");
  await s.admin.groupOffsets("wide");
  const commit = async (length: number) => {
    const partitions = Array.from({ length }, (_, index) => ({ index, offset: 1, metadata: "m".repeat(4000) }));
    const request = {
      groupId: "wide",
      generationId: -1,
      memberId: "",
      topics: [{ id: await s.idOf("wide"), partitions }],
    };
    // Kafka 3.5 refuses with INVALID_COMMIT_OFFSET_SIZE, as tidemark does, and Kafka 4 with UNKNOWN_SERVER_ERROR.
    return (await s.ask(kafka.OffsetCommit, request)).topics[0].partitions.filter(({ errorCode }) => !errorCode).length;
  };
  s.answers["offsets taken of a commit that fits in no batch, and of one that does"] = [
    await commit(300),
    await commit(200),
  ];
}

async function deletions(s: Script) {
  const { answers } = s;
  const now = s.env.clock.now();
  const deleteBefore = async (offset: number, name = "cut", index = 0) => {
    const { topics } = await s.ask(kafka.DeleteRecords, {
      topics: [{ name, partitions: [{ index, offset }] }],
      timeoutMs,
    });
    return `${errorsOf(topics[0].partitions)} ${topics[0].partitions[0].lowWatermark}`;
  };
  const fetch = async (fetchOffset: number) => {
    const topics = [{ id: await s.idOf("cut"), partitions: [{ index: 0, fetchOffset, maxBytes: 9999 }] }];
    return errorsOf(
      (await s.ask(kafka.Fetch, { maxWaitMs: 0, minBytes: 0, maxBytes: 9999, topics })).topics[0].partitions,
    );
  };
  const offsetAt = async (at) => (await s.admin.listOffsets("cut", at))[0].offset;
  await s.topic("cut");
  await s.produce("cut", [now, now + 1, now + 2]);
  await s.produce("cut", [now + 3, now + 4]);
  answers["delete records past the high watermark"] = await deleteBefore(6);
  answers["delete records before -2"] = await deleteBefore(-2);
  answers["delete records of no such partition"] = await deleteBefore(0, "cut", 1);
  answers["delete records of the offsets topic"] = await deleteBefore(0, kafka.OFFSETS_TOPIC);
  await s.topic("table", { "cleanup.policy": "compact" });
  answers["delete records of a compacted topic"] = await deleteBefore(0, "table");
  answers["delete records up to the middle of a batch"] = await deleteBefore(2);
  answers["then the earliest offset, and the first at time 0"] = [await offsetAt("earliest"), await offsetAt(0)];
  answers["then fetch below the start, and at it"] = [await fetch(1), await fetch(2)];
  const twice = [{ name: "cut", partitions: [4, 3].map((offset) => ({ index: 0, offset })) }];
  const [{ partitions }] = (await s.ask(kafka.DeleteRecords, { topics: twice, timeoutMs })).topics;
  answers["delete records before 4 and before 3 at once"] = partitions.map(({ lowWatermark }) => lowWatermark);
  answers["delete fewer"] = await deleteBefore(1);
  answers["delete all"] = await deleteBefore(kafka.UP_TO_HIGH_WATERMARK);
  answers["then the first at time 0"] = await offsetAt(0);
}

async function cluster(s: Script) {
  const { clusterId } = await s.ask(kafka.Metadata, { topics: [] });
  const described = await s.ask(kafka.DescribeCluster, {});
  const brokers = described.brokers.map(({ id, host, port, fenced }) => [id, `${host}:${port}` === s.server, fenced]);
  s.answers["describe the cluster"] = [described.clusterId === clusterId, described.controllerId, ...brokers];
  const others = [2, 9].map((endpointType) => s.ask(kafka.DescribeCluster, { endpointType }));
  s.answers["ask a broker for controllers, and for endpoint type 9"] = errorsOf(await Promise.all(others));
}

async function newerVersions(s: Script) {
  const { answers } = s;
  const partitions = [
    { index: 0, records: buildBatch([{ timestamp: 0, value: "v" }]), fetchOffset: 0, maxBytes: 99, offset: 1 },
  ];
  const request = {
    acks: 1,
    timeoutMs,
    maxWaitMs: 0,
    minBytes: 0,
    maxBytes: 99,
    groupId: "ids",
    topics: [{ id: NO_SUCH_ID, partitions }],
  };
  const unknown = await Promise.all([kafka.Produce, kafka.Fetch, kafka.OffsetCommit].map((api) => s.ask(api, request)));
  const { groups } = await s.ask(kafka.OffsetFetch, {
    groups: [{ groupId: "ids", topics: [{ id: NO_SUCH_ID, partitions: [0] }] }],
  });
  answers["write, read, commit and read a commit by an unknown topic id"] = errorsOf(
    [...unknown, ...groups].map(({ topics }) => topics[0].partitions[0]),
  );

  const offsetAt = async (timestamp: number, version: number) => {
    const topics = [{ name: "cut", partitions: [{ index: 0, timestamp }] }];
    const [answer] = (await s.ask(kafka.ListOffsets, { topics, timeoutMs }, version)).topics[0].partitions;
    return `${errorsOf([answer])} ${answer.offset}`;
  };
  answers["list the offsets of tiered storage, in too old a version, and at -7"] = [
    await offsetAt(-4, 8),
    await offsetAt(-5, 9),
    await offsetAt(-6, 11),
    await offsetAt(-4, 7),
    await offsetAt(-7, 11),
  ];

  const acl = {
    resourceType: 2,
    resourceName: "cut",
    patternType: 3,
    principal: "User:a",
    host: "*",
    operation: 3,
    permissionType: 3,
  };
  answers["describe, create and delete ACLs"] = errorsOf([
    await s.ask(kafka.DescribeAcls, acl),
    ...(await s.ask(kafka.CreateAcls, { creations: [acl] })).results,
    ...(await s.ask(kafka.DeleteAcls, { filters: [acl] })).results,
  ]);
  const asking = { includeClusterAuthorizedOperations: true, includeTopicAuthorizedOperations: true };
  const metadata = await s.ask(kafka.Metadata, { topics: [{ name: "cut" }], ...asking }, 10);
  const described = await s.ask(kafka.DescribeGroups, { groups: ["none"], includeAuthorizedOperations: true }, 5);
  answers["authorized operations on a topic, the cluster twice, and a group"] = [
    metadata.topics[0],
    metadata,
    await s.ask(kafka.DescribeCluster, asking),
    described.groups[0],
  ].map(({ authorizedOperations }) => authorizedOperations);

  const expecting = async (nodeId: number) => {
    const client = { clientSoftwareName: "raw", clientSoftwareVersion: "1" };
    return s.ask(kafka.ApiVersions, { ...client, clusterId: metadata.clusterId, nodeId });
  };
  answers["expect this broker, and another"] = errorsOf([await expecting(1), await expecting(2)]);
  const patterns = ["x.*", "("].map((idPattern) => s.ask(kafka.ListTransactions, { idPattern }));
  answers["list transactions by a pattern, and by a broken one"] = errorsOf(await Promise.all(patterns));
  const moves = [{ name: "cut", partitions: [{ index: 0, replicas: [1] }] }];
  const moved = await s.ask(kafka.AlterPartitionReassignments, {
    timeoutMs,
    allowReplicationFactorChange: false,
    topics: moves,
  });
  answers["reassign and keep the replication factor"] = [
    errorsOf(moved.topics[0].partitions),
    moved.allowReplicationFactorChange,
  ];
}

async function staticMembers(s: Script) {
  const { answers } = s;
  const groupId = "static";
  const join = async (groupInstanceId: string, { memberId = "", version = 9, rebalanceTimeoutMs = 60_000 } = {}) => {
    const protocols = [{ name: "range", metadata: Buffer.from("wish") }];
    const request = { groupId, groupInstanceId, memberId, protocolType: "test", protocols };
    const timeouts = { sessionTimeoutMs: 300_000, rebalanceTimeoutMs };
    return { groupId, groupInstanceId, ...(await s.ask(kafka.JoinGroup, { ...request, ...timeouts }, version)) };
  };
  const summary = ({ errorCode, generationId, leader, memberId, skipAssignment, members }) => {
    const role = `${leader === memberId ? "leader" : "follower"}${skipAssignment ? " that skips assignment" : ""}`;
    return `${errorName(errorCode)}: generation ${generationId}, ${role}, told of [${instancesOf(members)}]`;
  };
  const sync = async (member, changes = {}) => {
    const assignments = member.members.map((one) => ({
      ...one,
      assignment: Buffer.from(`for ${one.groupInstanceId}`),
    }));
    const synced = await s.ask(kafka.SyncGroup, { ...member, assignments, ...changes });
    return `${errorsOf([synced])} ${String(synced.assignment)}`.trim();
  };
  const heartbeat = async (member) => errorsOf([await s.ask(kafka.Heartbeat, member)]);
  const commit = async (member) => {
    const topics = [{ id: await s.idOf("created"), partitions: [{ index: 0, offset: 1 }] }];
    return errorsOf((await s.ask(kafka.OffsetCommit, { ...member, topics })).topics[0].partitions);
  };
  const leave = async (groupId: string, ...members) => {
    const left = await s.ask(kafka.LeaveGroup, { groupId, members });
    return errorsOf([left, ...left.members]);
  };
  const describe = async () => {
    const { state, members } = (await s.ask(kafka.DescribeGroups, { groups: [groupId] })).groups[0];
    return `${state} [${instancesOf(members)}]`;
  };

  const first = await join("a");
  answers["a static member joins"] = [summary(first), await sync(first)];
  const second = await join("a");
  answers["it restarts"] = [summary(second), await sync(second, { assignments: [] })];
  answers["its earlier run heartbeats, commits, syncs, joins and leaves"] = [
    await heartbeat(first),
    await commit(first),
    await sync(first),
    errorsOf([await join("a", first)]),
    await leave(groupId, first),
  ];
  answers["its new run heartbeats and commits"] = [await heartbeat(second), await commit(second)];
  answers["a sync names another protocol"] = await sync(second, { protocolName: "sticky" });
  answers["a sync names none"] = await sync(second, { protocolName: null });
  answers["an unknown instance has a known member id"] = await heartbeat({ ...second, groupInstanceId: "z" });
  const third = await join("a", { version: 5, rebalanceTimeoutMs: 1000 });
  answers["it restarts with JoinGroup v5"] = [
    summary(third),
    await sync(third, { protocolType: "test" }),
    await describe(),
  ];

  const other = await join("b", { rebalanceTimeoutMs: 1000 });
  answers["it misses the rebalance for another"] = summary(other);
  const removals = [{ groupInstanceId: "a" }, { groupInstanceId: "z" }];
  answers["it and an unknown one are removed by instance id"] = await leave(groupId, ...removals);
  answers["a member of no such group is removed"] = await leave("nobody", { groupInstanceId: "a" });

  const { groups } = await s.ask(kafka.OffsetFetch, {
    groups: [groupId, "nobody"].map((id) => ({ groupId: id, topics: null })),
  });
  answers["the commits of two groups"] = groups.map((one) => [one.groupId, errorsOf([one]), one.topics.length]);
}

/** Tries tidemark's own clients, since Kafka may demand a field of a new version that tidemark's broker does not. */
async function ownClients(s: Script) {
  const bootstrapServers = s.server;
  await s.topic("own");
  const producer = new Producer(s.env, { bootstrapServers, "compression.type": "zstd" });
  await producer.send({ topic: "own", value: "a" }).finally(() => producer.close());
  const consumer = new Consumer(s.env, {
    bootstrapServers,
    topics: ["own"],
    "group.id": "own",
    "auto.offset.reset": "earliest",
  });
  const [{ value }] = await consumer.poll(timeoutMs).finally(() => consumer.close());
  const [[{ offset }], [{ state }]] = [await s.admin.groupOffsets("own"), await s.admin.describeGroups(["own"])];
  await s.admin.deleteGroup("own");
  await s.admin.createPartitions("own", 2, [[1]]);
  await s.admin.alterConfig("own", { "retention.ms": 5_000_000 });
  const [{ error }] = await s.admin.electLeaders("preferred", [{ topic: "own", partition: 0 }]);
  await s.admin.deleteTopic("own");
  s.answers["tidemark's clients write, read, commit, leave and elect"] = [String(value), offset, state, error];
}

export async function sendRawRequests(env: Environment, server: string): Promise<Record<string, unknown>> {
  const s = new Script(env, server);
  try {
    // Waits until a coordinator has loaded.
    await s.admin.groupOffsets("none");
    const parts = [topics, batches, deletions, cluster, newerVersions, staticMembers, ownClients, transactions];
    for (const part of [...parts, consumerGroups, largeCommit]) await part(s);
    return s.answers;
  } finally {
    await s.admin.close();
  }
}

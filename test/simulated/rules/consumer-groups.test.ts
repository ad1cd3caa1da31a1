// The cases of the consumer group protocol that take time or a failover. raw-requests.test.ts has the rest.
import { Consumer, Producer } from "@tidemark/client";
import { ConsumerGroupDescribe, ConsumerGroupHeartbeat, errorName, FindCoordinator } from "@tidemark/protocol";
import { expect, test } from "vitest";
import { PartitionStage, TOPIC } from "../../support/partition-stage.ts";
import { storiesOn } from "../../support/stage.ts";

const story = storiesOn(PartitionStage);

const SESSION_MS = 20_000;
const REBALANCE_MS = 5000;
const settings = {
  "offsets.topic.num.partitions": 1,
  "group.consumer.session.timeout.ms": SESSION_MS,
  "group.consumer.heartbeat.interval.ms": 200,
  "group.consumer.assignment.interval.ms": 0,
};

const groupStory = (tell, more = {}) =>
  story(
    async (s) => {
      await s.admin.createPartitions(TOPIC, 4);
      await coordinator(s);
      await s.sleep(100);
      await tell(s);
    },
    { settings: { ...settings, ...more } },
  );

async function coordinator(s) {
  const live = [1, 2, 3].find((id) => s.cluster.state(id) === "up");
  return (await s.request(live, FindCoordinator, { key: "g" })).nodeId;
}

/** Sends a heartbeat. Resolves with the member's partitions if the answer gives any, or with the name of the error. */
async function beat(s, memberId, memberEpoch, { owned, ...fields } = {}) {
  const joining = memberEpoch === 0 && { rebalanceTimeoutMs: REBALANCE_MS, topics: [TOPIC], owned: [] };
  const owning = owned && { owned: [{ topicId: s.cluster.store.image.topics.get(TOPIC).id, partitions: owned }] };
  const request = { groupId: "g", memberId, memberEpoch, ...joining, ...owning, ...fields };
  const { errorCode, assignment } = await s.request(await coordinator(s), ConsumerGroupHeartbeat, request);
  return errorCode ? errorName(errorCode) : assignment?.topics.flatMap(({ partitions }) => partitions);
}

const described = async (s) =>
  (await s.request(await coordinator(s), ConsumerGroupDescribe, { groups: ["g"] })).groups[0];
const memberIds = async (s) => (await described(s)).members.map(({ memberId }) => memberId);

/** Member a, in epoch 2, has been told to give partitions 2 and 3 to member b, in epoch 3. */
async function beginHandover(s) {
  await beat(s, "a", 0);
  await beat(s, "b", 0);
  expect(await beat(s, "a", 2)).toEqual([0, 1]);
}

function consumer(s, options = {}) {
  const group = { "group.id": "g", "group.protocol": "consumer", "auto.offset.reset": "earliest" };
  return new Consumer(s.world.env, {
    bootstrapServers: s.cluster.bootstrapServers,
    topics: [TOPIC],
    ...group,
    ...options,
  });
}

test(
  "the next coordinator goes on with a handover, and keeps the partitions from their next owner until it ends",
  groupStory(async (s) => {
    await beginHandover(s);
    const before = await described(s);
    await s.lose(await coordinator(s));
    await s.sleep(100);
    expect(await described(s)).toEqual(before);
    expect(await beat(s, "b", 3)).toBeUndefined();
    await beat(s, "a", 2, { owned: [0, 1] });
    expect(await beat(s, "b", 3)).toEqual([2, 3]);
  }),
);

test(
  "a member that heartbeats and never gives a partition up is removed after its rebalance time-out",
  groupStory(async (s) => {
    await beginHandover(s);
    await s.sleep(REBALANCE_MS - 200);
    expect(await beat(s, "a", 2)).toBeUndefined();
    expect(await beat(s, "b", 3)).toBeUndefined();
    await s.sleep(400);
    expect(await beat(s, "a", 2)).toBe("UNKNOWN_MEMBER_ID");
    expect((await beat(s, "b", 3)).toSorted((a, b) => a - b)).toEqual([0, 1, 2, 3]);
  }),
);

test.for([
  ["a member that is silent", 2],
  ["a static member that has left for a while", -2],
])("%s is removed when its session ends, which a new coordinator starts anew", ([, lastEpoch]) =>
  groupStory(async (s) => {
    await beat(s, "a", 0, { instanceId: "one" });
    await beat(s, "a", lastEpoch, { instanceId: "one" });
    await s.sleep(SESSION_MS / 2);
    await s.lose(await coordinator(s));
    await s.sleep(SESSION_MS - 500);
    expect(await memberIds(s)).toEqual(["a"]);
    await s.sleep(1000);
    expect(await memberIds(s)).toEqual([]);
  })(),
);

test(
  "a full group takes no new member, and lets a known one join again",
  groupStory(
    async (s) => {
      await beat(s, "a", 0);
      expect(await beat(s, "b", 0)).toBe("GROUP_MAX_SIZE_REACHED");
      expect(await beat(s, "a", 0)).toEqual([0, 1, 2, 3]);
    },
    { "group.consumer.max.size": 1 },
  ),
);

test(
  "a pattern on which a backtracking engine would hang is matched, and a huge one is refused",
  groupStory(async (s) => {
    await s.admin.createTopic("a".repeat(200));
    expect(await beat(s, "a", 0, { topics: null, topicRegex: "(a+)+b" })).toEqual([]);
    const huge = "[a-z]{1000}".repeat(20);
    expect(await beat(s, "b", 0, { topics: null, topicRegex: huge })).toBe("INVALID_REGULAR_EXPRESSION");
  }),
);

test(
  "a commit expires only once no member subscribes to its topic, and then the group goes too",
  groupStory(
    async (s) => {
      const member = consumer(s, { "max.poll.interval.ms": 600_000 });
      await s.produce(1, "ab");
      await member.poll();
      await member.commit();
      await s.sleep(90_000);
      expect(await s.admin.groupOffsets("g")).toContainEqual(expect.objectContaining({ partition: 0, offset: 2 }));
      await member.close({ force: true });
      await s.sleep(SESSION_MS + 10_000);
      expect(s.events("commit-expired")).toContainEqual(
        expect.objectContaining({ group: "g", partition: 0, offset: 2 }),
      );
      expect(errorName((await described(s)).errorCode)).toBe("GROUP_ID_NOT_FOUND");
    },
    { "offsets.retention.minutes": 1, "offsets.retention.check.interval.ms": 5000 },
  ),
);

test.for([
  ["classic", "consumer"],
  ["consumer", "classic"],
])("a %s group refuses a %s member until it is empty, and then hands it the commits", ([first, second]) =>
  groupStory(async (s) => {
    const earlier = consumer(s, { "group.protocol": first });
    await s.produce(1, "ab");
    expect(await earlier.poll()).toHaveLength(2);
    await expect(consumer(s, { "group.protocol": second }).poll()).rejects.toThrow(/group\.protocol/);
    await earlier.close();
    await s.produce(1, "c");
    await s.lose(await coordinator(s));
    expect((await consumer(s, { "group.protocol": second }).poll()).map(({ offset }) => offset)).toEqual([2]);
    expect(await s.admin.describeGroups(["g"])).toMatchObject([{ type: second, state: "Stable" }]);
  })(),
);

test(
  "a Consumer gives up only what moves, commits it first, and tells of each step",
  groupStory(async (s) => {
    const producer = new Producer(s.world.env, { bootstrapServers: s.cluster.bootstrapServers });
    for (const partition of [0, 1, 2, 3]) await producer.send({ topic: TOPIC, partition, value: "x" });
    const [events, read] = [{ a: [], b: [] }, []];
    const join = (name) => consumer(s, { onEvent: (event) => events[name].push(event) });
    const pollUntil = (members, holds) =>
      s.until(async () => {
        for (const member of members) read.push(...(await member.poll(50)));
        return holds();
      });
    const a = join("a");
    await pollUntil([a], () => read.length === 4);
    const b = join("b");
    await pollUntil([a, b], () => b.positions()?.length === 2);
    const told = (name, kind) =>
      events[name]
        .filter((event) => event.kind === kind)
        .flatMap((event) => event.partitions)
        .sort((x, y) => x.partition - y.partition);
    const moved = [2, 3].map((partition) => ({ topic: TOPIC, partition }));
    expect(told("a", "assigned").length).toBe(4);
    expect(told("a", "revoked")).toEqual(moved);
    expect(told("b", "assigned")).toEqual(moved.map((one) => ({ ...one, committed: 1 })));
    expect(read).toHaveLength(4);
  }),
);

test.for([
  [{ "session.timeout.ms": 9000 }, "set the broker's group.consumer.session.timeout.ms"],
  [{ "group.protocol": "classic", "group.remote.assignor": "range" }, "or set group.protocol=consumer"],
  [{ "group.remote.assignor": "sticky" }, "Set group.remote.assignor to uniform or range"],
])("a Consumer with %j is told what to change", ([options, wayOut]) =>
  groupStory((s) => expect(async () => consumer(s, options).poll()).rejects.toThrow(wayOut))(),
);

test.for([
  ["", "uniform"],
  ["org.apache.kafka.coordinator.group.assignor.RangeAssignor, uniform", "range"],
])("group.consumer.assignors=%j, as Kafka may have it, makes %s the default", ([assignors, assignor]) =>
  groupStory(
    async (s) => {
      await beat(s, "a", 0);
      expect(await described(s)).toMatchObject({ assignor });
    },
    { "group.consumer.assignors": assignors },
  )(),
);

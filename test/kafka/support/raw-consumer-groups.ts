// The part of raw-requests.ts that is about groups of the consumer protocol.
import { Consumer } from "@tidemark/client";
import * as kafka from "@tidemark/protocol";
import { errorName } from "@tidemark/protocol";

const name = "shared";
const first = (response) => errorName(response.topics[0].partitions[0].errorCode);
const inOrder = (numbers) => numbers.toSorted((a, b) => a - b).join();

function requests(s, topicId: string) {
  const beat = (groupId, memberId, memberEpoch, { owned, ...fields } = {}, version = 1) => {
    const joining = memberEpoch === 0 && { rebalanceTimeoutMs: 300_000, topics: [name], owned: [] };
    const owning = owned && { owned: [{ topicId, partitions: owned }] };
    const request = { groupId, memberId, memberEpoch, ...joining, ...owning, ...fields };
    return s.ask(kafka.ConsumerGroupHeartbeat, request, version);
  };
  const summary = ({ errorCode, memberEpoch, assignment }) => {
    const partitions = assignment && inOrder(assignment.topics.flatMap((topic) => topic.partitions));
    return errorCode ? errorName(errorCode) : `epoch ${memberEpoch}${assignment ? ` [${partitions}]` : ""}`;
  };
  const described = async (groupId) => (await s.ask(kafka.ConsumerGroupDescribe, { groups: [groupId] })).groups[0];
  return {
    beat,
    described,
    told: async (...given) => summary(await beat(...given)),
    async describe(groupId) {
      const { errorCode, state, groupEpoch, assignmentEpoch, assignor, members } = await described(groupId);
      const of = ({ topics }) => inOrder(topics.flatMap(({ partitions }) => partitions));
      const each = members.map(
        (one) => `${one.memberId}@${one.memberEpoch} [${of(one.assignment)}] of [${of(one.target)}]`,
      );
      const epochs = `${state} ${groupEpoch}/${assignmentEpoch} ${assignor}`;
      return errorCode ? errorName(errorCode) : [epochs, ...each.sort()].join(", ");
    },
    async commit(groupId, memberId, generationId, index, version = 9) {
      const topics = [{ name, id: topicId, partitions: [{ index, offset: 1 }] }];
      return first(await s.ask(kafka.OffsetCommit, { groupId, memberId, generationId, topics }, version));
    },
    async joinClassic(groupId) {
      const protocols = [{ name: "range", metadata: Buffer.from([0, 0, 0, 0, 0, 0, 255, 255, 255, 255]) }];
      const request = { groupId, memberId: "", sessionTimeoutMs: 300_000, rebalanceTimeoutMs: 1000, protocols };
      return s.ask(kafka.JoinGroup, { ...request, protocolType: "consumer" }, 3);
    },
  };
}

/** Members a and b share four partitions, so a must hand two over. */
async function handover(s, { told, describe, commit }, say, topicId) {
  const g = "handover";
  say("a joins", await told(g, "a", 0), await told(g, "a", 2), await describe(g));
  say("b joins", await told(g, "b", 0), await describe(g));
  say("a is told to give two up", await told(g, "a", 2), await told(g, "a", 2), await told(g, "b", 3));
  say("a commits one that it must give up", await commit(g, "a", 2, 3));
  say("a still owns them", await told(g, "a", 2, { owned: [0, 1, 2] }), await describe(g));
  say("a has given them up", await told(g, "a", 2, { owned: [0, 1] }), await told(g, "b", 3), await describe(g));
  say(
    "a sends its last epoch: with what it owns, with more, and with nothing",
    await told(g, "a", 2, { owned: [0, 1] }),
    await told(g, "a", 2, { owned: [0, 2] }),
    await told(g, "a", 2),
  );
  say("a later epoch, and an unknown member", await told(g, "a", 9), await told(g, "z", 3));
  say(
    "a commits in its epoch, in its last for a kept and a lost partition, in a later one, and in v8",
    await commit(g, "a", 3, 0),
    await commit(g, "a", 2, 0),
    await commit(g, "a", 2, 3),
    await commit(g, "a", 4, 0),
    await commit(g, "a", 3, 0, 8),
  );
  say(
    "a commit by no member, by an unknown one, for no such group, and by topic id",
    await commit(g, "", -1, 0),
    await commit(g, "z", 3, 0),
    await commit("nobody", "z", 3, 0),
    await commit(g, "b", 3, 2, 10),
  );
  const fetch = async (memberId, memberEpoch) => {
    const groups = [{ groupId: g, memberId, memberEpoch, topics: [{ id: topicId, partitions: [2] }] }];
    const [{ errorCode, topics }] = (await s.ask(kafka.OffsetFetch, { groups })).groups;
    return errorCode ? errorName(errorCode) : topics[0].partitions[0].offset;
  };
  const fetches = [await fetch("a", 3), await fetch("a", 2), await fetch("z", 3), await fetch(null, -1)];
  say("commits are read in an epoch, in the last, by a stranger and by an admin", ...fetches);

  const producer = { transactionalId: g, transactionTimeoutMs: 600_000 };
  await s.until(async () => !Object.assign(producer, await s.ask(kafka.InitProducerId, producer, 4)).errorCode);
  const inTransaction = async (memberId, generationId, index, version) => {
    const topics = [{ name, id: topicId, partitions: [{ index, offset: 1 }] }];
    return first(
      await s.ask(kafka.TxnOffsetCommit, { ...producer, groupId: g, memberId, generationId, topics }, version),
    );
  };
  say(
    "a transaction commits for a, for a lost partition in v5 and v6, for a stranger and for nobody",
    await inTransaction("a", 3, 0, 5),
    await inTransaction("a", 2, 3, 5),
    await inTransaction("a", 2, 3, 6),
    await inTransaction("z", 3, 0, 6),
    await inTransaction("", -1, 0, 6),
  );
  await s.ask(kafka.EndTxn, { ...producer, committed: false });

  const { results } = await s.ask(kafka.DeleteGroups, { groups: [g] });
  const deletion = await s.ask(kafka.OffsetDelete, { groupId: g, topics: [{ name, partitions: [0] }] });
  say("it and its commits are deleted while in use", errorName(results[0].errorCode), first(deletion));
  const classic = async (version) => (await s.ask(kafka.DescribeGroups, { groups: [g] }, version)).groups[0];
  say("DescribeGroups v5 and v6", (await classic(5)).state, errorName((await classic(6)).errorCode));
  const { groups } = await s.ask(kafka.ListGroups, { typesFilter: ["Consumer"] });
  say("it is listed by type", ...groups.map((one) => Object.values(one).join(" ")));
  say("b leaves", await told(g, "b", -1), await describe(g), await told(g, "a", 3));
  const removed = await s.ask(kafka.LeaveGroup, { groupId: g, members: [{ memberId: "z" }, { memberId: "a" }] });
  say("a stranger and a are removed", ...removed.members.map((one) => errorName(one.errorCode)), await describe(g));
}

async function staticMembers({ told, describe }, say) {
  const [g, one, two] = ["instances", { instanceId: "one", assignor: "range" }, { instanceId: "two" }];
  say("static: one joins, and joins again while it runs", await told(g, "z", 0, one), await told(g, "y", 0, one));
  await told(g, "a", 0, two);
  say(
    "static: range puts instances in order",
    await told(g, "z", 2, one),
    await told(g, "z", 2, { ...one, owned: [0, 1] }),
  );
  await told(g, "a", 3, two);
  say("static: one leaves for a while", await told(g, "z", -2, one), await describe(g));
  say("static: it is back", await told(g, "y", 0, one), await describe(g));
  say(
    "static: its earlier run, and an unknown instance",
    await told(g, "z", 3, one),
    await told(g, "y", 3, { instanceId: "x" }),
  );
  say("static: it leaves for good", await told(g, "y", -1, one), await told(g, "a", 3, two), await describe(g));
}

async function refusals({ told, beat, describe }, say) {
  const join = (fields) => told("refused", "a", 0, fields);
  say(
    "a join without a time-out, a subscription, an empty assignment, or a known assignor",
    await join({ rebalanceTimeoutMs: -1 }),
    await join({ topics: null }),
    await join({ owned: [0] }),
    await join({ assignor: "sticky" }),
  );
  say(
    "empty ids, an epoch of -3, and of -2 with no instance",
    await told("", "a", 0),
    await told("refused", "", 0),
    await join({ instanceId: "" }),
    await told("refused", "a", -3),
    await told("refused", "a", -2),
  );
  say("a pattern that looks behind", await join({ topics: null, topicRegex: "(?<=a)b" }));
  say("no such group", await told("refused", "a", 1), await told("refused", "a", -1), await describe("refused"));
  say("v0 gives a member its id", (await beat("old", "", 0, {}, 0)).memberId.length);
}

async function changingTopics(s, { beat, described }, say) {
  let epoch = (await beat("pattern", "a", 0, { topics: null, topicRegex: "match-\\d" })).memberEpoch;
  const untilAssigned = async (count: number) => {
    let topics;
    await s.until(async () => {
      const { members } = await described("pattern");
      ({ topics } = members[0].assignment);
      const owned = topics.map(({ topicId, partitions }) => ({ topicId, partitions }));
      const request = { groupId: "pattern", memberId: "a", memberEpoch: epoch, owned };
      epoch = (await s.ask(kafka.ConsumerGroupHeartbeat, request)).memberEpoch;
      return topics.flatMap(({ partitions }) => partitions).length === count;
    });
    return topics.map((topic) => `${topic.name} [${inOrder(topic.partitions)}]`).sort();
  };
  say("a pattern matches whole names", ...(await untilAssigned(2)));
  await s.admin.createPartitions("match-1", 3);
  say("a topic grows", ...(await untilAssigned(4)));
  await s.admin.deleteTopic("match-2");
  say("a topic is deleted", ...(await untilAssigned(3)));
}

async function changingProtocols(s, { told, describe, commit, joinClassic }, say) {
  const g = "changing";
  await commit(g, "", -1, 1);
  say("a consumer member joins a group that only has commits", await told(g, "a", 0));
  say("then a classic one", errorName((await joinClassic(g)).errorCode));
  await told(g, "a", -1);
  const { errorCode, memberId } = await joinClassic(g);
  say("a classic one joins once it is empty", errorName(errorCode), await describe(g));
  say("then a consumer one", await told(g, "b", 0));
  await s.ask(kafka.LeaveGroup, { groupId: g, members: [{ memberId }] });
  const consumer = new Consumer(s.env, {
    bootstrapServers: s.server,
    topics: [name],
    "group.id": g,
    "group.protocol": "consumer",
  });
  await s.until(async () => (await consumer.poll(50), consumer.positions()?.length === 4));
  const [{ type, protocol }] = await s.admin.describeGroups([g]);
  say(
    "tidemark's Consumer then finds the commit",
    type,
    protocol,
    (await s.admin.groupOffsets(g)).map(({ offset }) => offset).join(),
  );
  await consumer.close();
  await s.admin.deleteGroup(g);
  say("it is deleted once it is empty", await describe(g));
}

export async function consumerGroups(s) {
  const say = (what: string, ...answers) => (s.answers[`consumer groups: ${what}`] = answers.join(" | "));
  await s.admin.createTopic(name, { partitions: 4 });
  for (const topic of ["match-1", "match-2", "match-33"]) await s.topic(topic);
  const topicId = await s.idOf(name);
  const r = requests(s, topicId);
  await handover(s, r, say, topicId);
  await staticMembers(r, say);
  await refusals(r, say);
  await changingTopics(s, r, say);
  await changingProtocols(s, r, say);
}

import { expect, test } from "vitest";
import { FollowerProgress } from "@tidemark/broker";
import { errorName, Fetch } from "@tidemark/protocol";
import { LAG_MS, PartitionStage, PATIENT, SESSION_MS, TOPIC } from "../../support/partition-stage.ts";
import { storiesOn } from "../../support/stage.ts";

const story = storiesOn(PartitionStage);

const holdProposals = (s, ms) => (s.cluster.holdMs = (_, name) => (name === "alter-partition" ? ms : 0));

test("a follower is caught up as of the last time when the leader had no more than it has now", () => {
  const follower = new FollowerProgress(2, 0, 0);
  const fetch = (offset, leaderLeo, now) => (
    follower.recordFetch(offset, 1, leaderLeo, now),
    follower.lastCaughtUpTime
  );
  expect(fetch(5, 5, 100)).toBe(100);
  expect(fetch(5, 8, 200)).toBe(100);
  expect(fetch(8, 12, 300)).toBe(200);
  expect(fetch(11, 20, 400)).toBe(200);
});

test(
  "a follower that falls behind leaves after one to one and a half times the lag limit, and rejoins",
  story(async (s) => {
    await s.produce(1, "a");
    await s.act("cut", 1, 3);
    const cutAt = s.now;
    await s.produce(1, "b");
    expect(s.state.isr).toEqual([1, 2]);
    expect(s.now - cutAt).toBeGreaterThanOrEqual(LAG_MS - 10);
    expect(s.now - cutAt).toBeLessThanOrEqual(1.5 * LAG_MS + 10);
    await s.act("heal");
    await s.until(() => s.state.isr.includes(3));
    expect(s.values(3)).toBe("ab");
  }),
);

test(
  "on an idle partition a cut-off follower never lags, and only fencing removes it",
  story(async (s) => {
    await s.produce(1, "a");
    await s.act("cut", 1, 3);
    await s.sleep(10 * LAG_MS);
    expect(s.state.isr).toEqual([1, 2, 3]);
    await s.lose(3);
    expect(s.state.isr).toEqual([1, 2]);
  }),
);

test(
  "a long idle spell does not count against a healthy follower when a write comes",
  story(async (s) => {
    await s.act("delay", 1, 3, 300);
    for (let writes = 0; writes < 20; writes++) {
      await s.sleep(2 * LAG_MS);
      await s.produce(1, "a");
    }
    expect(s.events("isr-shrunk")).toEqual([]);
  }),
);

test(
  "a fenced follower does not join, however well it keeps up",
  story(async (s) => {
    await s.act("cut", 3, "controller");
    await s.until(() => s.registration(3).fenced);
    await s.produce(1, "a");
    await s.sleep(LAG_MS);
    expect(s.values(3)).toBe("a");
    expect(s.state.isr).toEqual([1, 2]);
  }),
);

test(
  "a follower does not join at a new leader's stale high watermark",
  story(
    async (s) => {
      await s.lose(3);
      await s.produce(1, "a");
      await s.act("cut", 1, 2);
      await s.handTo(2);
      expect(s.log(2).highWatermark).toBe(0);
      await s.act("slow-disk", 3, 5000);
      await s.act("start", 3);
      await s.sleep(2000);
      expect(s.values(3)).toBe("");
      expect(s.state.isr).toEqual([1, 2]);
      await s.until(() => s.state.isr.includes(3));
      expect(s.values(3)).toBe("a");
    },
    { settings: { "replica.fetch.wait.max.ms": 20_000, ...PATIENT } },
  ),
);

test(
  "until the controller accepts a smaller ISR, the leader commits nothing without the follower",
  story(async (s) => {
    holdProposals(s, 600_000);
    await s.act("cut", 1, 3);
    expect(await s.produce(1, "a", { timeoutMs: 5 * LAG_MS })).toBe("REQUEST_TIMED_OUT");
    expect(s.events("follower-lagging")).toHaveLength(1);
    holdProposals(s, 0);
    await s.until(() => s.log(1).highWatermark === 1);
    expect(s.state.isr).toEqual([1, 2]);
  }),
);

test(
  "a late proposal does not admit a follower that has come back with an empty disk",
  story(
    async (s) => {
      await s.produce(1, "a");
      await s.lose(3);
      holdProposals(s, SESSION_MS + 2000);
      await s.act("start", 3);
      await s.until(() => s.replica(1).role.isr.maximal.includes(3));
      await s.act("cut", 1, 3);
      await s.act("wipe-disk", 3);
      await s.act("start", 3);
      await s.until(() => s.events("isr-change-refused").length > 0);
      expect(s.events("isr-change-refused")[0].error).toBe("INELIGIBLE_REPLICA");
      expect(s.registration(3).fenced).toBe(false);
      expect(s.values(3)).toBe("");
      expect(s.state.isr).toEqual([1, 2]);
    },
    { config: PATIENT },
  ),
);

test(
  "a dead process's late heartbeat and fetch admit its wiped broker, as in Kafka, until it registers again",
  story(async (s) => {
    await s.produce(1, "a");
    await s.lose(3, "wipe-disk");
    const { epoch } = s.registration(3);
    await s.ask("heartbeat", { brokerId: 3, brokerEpoch: epoch, metadataVersion: epoch, wantShutDown: false });
    await s.sleep(20);
    const topics = [{ id: s.replica(1).topicId, partitions: [{ index: 0, fetchOffset: 1, maxBytes: 1000 }] }];
    const replicaState = { replicaId: 3, brokerEpoch: epoch };
    await s.request(1, Fetch, { replicaState, maxWaitMs: 0, minBytes: 1, maxBytes: 1000, topics }, 15);
    await s.sleep(20);
    expect(s.state.isr).toEqual([1, 2, 3]);
    await s.act("cut", 1, 3);
    await s.act("start", 3);
    await s.until(() => s.registration(3).epoch > epoch);
    expect(s.state.isr).toEqual([1, 2]);
  }),
);

test(
  "a proposal of an ineligible replica is rolled back",
  story(async (s) => {
    await s.lose(3);
    holdProposals(s, 1000);
    await s.act("start", 3);
    await s.until(() => s.replica(1).role.isr.maximal.includes(3));
    await s.act("stop", 3);
    await s.until(() => s.events("isr-change-refused").length > 0);
    await s.sleep(20);
    expect(s.replica(1).role.isr.maximal).toEqual([1, 2]);
  }),
);

test(
  "a proposal that is refused as stale stays in force until new metadata comes",
  story(
    async (s) => {
      await s.lose(3);
      s.cluster.holdMs = (broker, name) =>
        broker === 1 && name === "fetch-metadata" ? 600_000 : name === "alter-partition" ? 1000 : 0;
      await s.act("start", 3);
      s.cluster.broker(1).metadata.brokers.set(3, s.registration(3));
      await s.until(() => s.replica(1).role.isr.maximal.includes(3));
      await s.reassign([1, 3, 2]);
      await s.until(() => s.events("isr-change-refused").length > 0);
      await s.sleep(500);
      expect(s.events("isr-change-refused").map(({ error }) => error)).toEqual(["INVALID_UPDATE_VERSION"]);
      expect(s.replica(1).role.isr.maximal).toEqual([1, 2, 3]);
      s.cluster.holdMs = () => 0;
      await s.until(() => s.state.isr.includes(3));
    },
    { config: PATIENT },
  ),
);

test(
  "the controller checks a proposal's sender, epochs and members, in that order",
  story(async (s) => {
    await s.handTo(2);
    await s.lose(3);
    const { leaderEpoch, partitionEpoch } = s.state;
    const propose = async (brokerId, members, changes = {}, brokerEpoch = s.registration(brokerId).epoch) => {
      const isr = members.map((id) => ({ brokerId: id, brokerEpoch: -1 }));
      const topicId = s.cluster.store.image.topics.get(TOPIC).id;
      const proposal = { topic: TOPIC, topicId, partition: 0, leaderEpoch, partitionEpoch, isr, ...changes };
      const response = await s.ask("alter-partition", { brokerId, brokerEpoch, proposals: [proposal] });
      return errorName(response.errorCode || response.results[0].errorCode);
    };
    const old = { partitionEpoch: partitionEpoch - 1 };
    expect(await propose(1, [3], { leaderEpoch: 9 }, 0)).toBe("STALE_BROKER_EPOCH");
    expect(await propose(1, [3], { leaderEpoch: 9 })).toBe("NOT_CONTROLLER");
    expect(await propose(1, [3], { leaderEpoch: 0, ...old })).toBe("FENCED_LEADER_EPOCH");
    expect(await propose(1, [3], old)).toBe("INVALID_REQUEST");
    expect(await propose(2, [3], old)).toBe("INVALID_UPDATE_VERSION");
    expect(await propose(2, [3])).toBe("INVALID_REQUEST");
    expect(await propose(2, [2, 7])).toBe("INVALID_REQUEST");
    expect(await propose(2, [2, 3])).toBe("INELIGIBLE_REPLICA");
    expect(s.state.partitionEpoch).toBe(partitionEpoch);
    expect(await propose(2, [2])).toBe("NONE");
  }),
);

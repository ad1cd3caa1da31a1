import { expect, test } from "vitest";
import { LeaderEpochCache } from "@tidemark/broker";
import { OffsetForLeaderEpoch } from "@tidemark/protocol";
import { PartitionStage, PATIENT, TOPIC } from "../../support/partition-stage.ts";
import { storiesOn } from "../../support/stage.ts";

const story = storiesOn(PartitionStage);

const cache = (...pairs) => new LeaderEpochCache(pairs.map(([epoch, startOffset]) => ({ epoch, startOffset })));
const policy = (name) => ({ "replica.truncation.policy": name, "unclean.leader.election.enable": true });

test("a new epoch replaces those at or past it, and a truncation drops those that start at or past the cut", () => {
  const epochs = cache([0, 0], [2, 5], [3, 9]);
  epochs.assign(4, 9);
  expect(epochs).toEqual(cache([0, 0], [2, 5], [4, 9]));
  epochs.assign(1, 12);
  expect(epochs).toEqual(cache([0, 0], [1, 12]));
  epochs.truncateFromEnd(12);
  expect(epochs).toEqual(cache([0, 0]));
});

test("an epoch ends where the next known one starts", () => {
  const answers = [0, 1, 2, 4, 5].map((epoch) => cache([1, 3], [4, 8]).endOffsetFor(epoch, 20));
  const at = (epoch, endOffset) => ({ epoch, endOffset });
  expect(answers).toEqual([at(0, 3), at(1, 8), at(1, 8), at(4, 20), undefined]);
});

test(
  "a leader fences an older epoch, has a newer one retry, and tells a diverged reader where its epoch ended",
  story(async (s) => {
    await s.produce(1, "ab");
    await s.handTo(2);
    await s.produce(2, "c");
    expect((await s.fetch(2, 0, { currentLeaderEpoch: 0 })).error).toBe("FENCED_LEADER_EPOCH");
    expect((await s.fetch(2, 0, { currentLeaderEpoch: 2 })).error).toBe("UNKNOWN_LEADER_EPOCH");
    expect((await s.fetch(2, 2, { lastFetchedEpoch: 7 })).error).toBe("OFFSET_OUT_OF_RANGE");
    expect(await s.fetch(2, 2, { lastFetchedEpoch: 0 })).toMatchObject({ values: "c", divergingEpoch: undefined });
    const diverged = await s.fetch(2, 3, { lastFetchedEpoch: 0, maxWaitMs: 600_000 });
    expect(diverged).toMatchObject({ values: "", divergingEpoch: { epoch: 0, endOffset: 2 } });
    const topics = [{ name: TOPIC, partitions: [{ index: 0, leaderEpoch: 0 }] }];
    const { topics: answers } = await s.request(2, OffsetForLeaderEpoch, { topics });
    expect(answers[0].partitions).toMatchObject([{ leaderEpoch: 0, endOffset: 2 }]);
  }),
);

test.each([
  ["leader-epoch", "abcx", "cuts where the histories part, below its high watermark too"],
  ["leader-leo", "abcd", "cuts at the leader's LEO, and differs for good"],
])("under %s an old leader ends as %s: it %s", (name, values) =>
  story(
    async (s) => {
      await s.produce(1, "abc");
      await s.lose(2);
      for (const value of "def") await s.produce(1, value);
      await s.sleep(6000);
      await s.lose(1);
      await s.act("start", 2);
      await s.produce(2, "x");
      await s.act("start", 1);
      await s.until(() => s.state.isr.includes(1));
      expect(s.values(1)).toBe(values);
      expect(s.values(2)).toBe("abcx");
      expect(s.log(1).highWatermark).toBeLessThanOrEqual(4);
      expect(s.events("log-truncated")).toMatchObject([{ node: 1, from: 6, highWatermark: 6, cause: name }]);
    },
    { replicas: [1, 2], config: policy(name) },
  )(),
);

test(
  "under leader-leo a follower whose log ends inside one of the leader's batches cuts to that batch's start",
  story(
    async (s) => {
      await s.lose(2);
      await s.produce(1, "ab");
      await s.lose(1);
      await s.act("start", 2);
      await s.produce(2, "xyz");
      await s.act("start", 1);
      await s.until(() => s.state.isr.includes(1));
      expect(s.values(1)).toBe("xyz");
    },
    { replicas: [1, 2], config: policy("leader-leo") },
  ),
);

test.each([
  ["leader-epoch", "a"],
  ["high-watermark", ""],
])("after two quick clean elections, %s leaves the log as %j", (name, values) =>
  story(
    async (s) => {
      await s.act("cut", 2, 3);
      expect(await s.produce(1, "a")).toBe(0);
      await s.lose(1);
      await s.lose(2);
      expect(s.state.leader).toBe(3);
      expect(s.values(3)).toEqual(values);
    },
    { settings: { "replica.fetch.wait.max.ms": 60_000, ...PATIENT }, config: { "replica.truncation.policy": name } },
  )(),
);

test(
  "two logs that each have epochs that the other lacks agree after several rounds",
  story(
    async (s) => {
      await s.produce(1, "a");
      await s.act("cut", 1, 2);
      for (const [leader, value] of [
        [1, "b"],
        [2, "w"],
        [1, "c"],
        [2, "x"],
      ]) {
        await s.handTo(leader);
        await s.produce(leader, value, { acks: 1 });
      }
      expect(s.values(1)).toBe("abc");
      expect(s.values(2)).toBe("awx");
      await s.act("heal");
      await s.until(() => s.log(2).highWatermark === 3);
      expect(s.values(1)).toBe("awx");
      expect(s.events("log-truncated").map(({ to }) => to)).toEqual([2, 1]);
    },
    { replicas: [1, 2], config: PATIENT },
  ),
);

test(
  "a follower that has truncated still learns the high watermark, though no write follows",
  story(
    async (s) => {
      await s.produce(1, "a");
      await s.act("cut", 1, 2);
      await s.handTo(2);
      await s.produce(2, "b", { acks: 1 });
      await s.handTo(1);
      await s.act("heal");
      await s.sleep(1000);
      expect(s.values(2)).toBe("a");
      expect(s.log(2).highWatermark).toBe(1);
    },
    { replicas: [1, 2], config: PATIENT },
  ),
);

test(
  "a fetch from a diverged log acknowledges nothing",
  story(
    async (s) => {
      await s.act("cut", 1, 2);
      await s.produce(1, "ab", { acks: 1 });
      await s.handTo(2);
      await s.produce(2, "xy", { acks: 1 });
      const answer = await s.fetch(2, 2, { replicaId: 1, lastFetchedEpoch: 0 });
      expect(answer.divergingEpoch).toEqual({ epoch: 0, endOffset: 0 });
      expect(s.log(2).highWatermark).toBe(0);
    },
    { replicas: [1, 2], config: PATIENT },
  ),
);

test(
  "a follower that retention has overrun erases its log, and starts at the leader's first offset",
  story(
    async (s) => {
      await s.produce(1, "a");
      await s.lose(3);
      for (const value of "bcdef") await s.produce(1, value);
      await s.until(() => s.log(1).startOffset === 4 && s.log(2).startOffset === 4);
      await s.act("start", 3);
      await s.until(() => s.state.isr.includes(3));
      expect(s.log(3).startOffset).toBe(4);
      expect(s.values(3)).toBe("ef");
      expect(s.events("log-restarted")).toMatchObject([{ node: 3, from: 1, to: 4 }]);
    },
    { config: { "segment.bytes": 100, "retention.bytes": 130 } },
  ),
);

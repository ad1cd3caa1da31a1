import { Fetch } from "@tidemark/protocol";
import { expect, test, vi } from "vitest";
import { LAG_MS, PartitionStage, PATIENT, TOPIC } from "../../support/partition-stage.ts";
import { storiesOn } from "../../support/stage.ts";

const story = storiesOn(PartitionStage);

const FETCH_WAIT_MS = 500;

test(
  "a leader does no work for a partition in which nothing happens",
  story(async (s) => {
    await s.produce(1, "a");
    await s.sleep(3 * FETCH_WAIT_MS);
    const followerFetched = vi.spyOn(s.replica(1).role, "followerFetched");
    await s.sleep(10 * LAG_MS);
    expect(followerFetched).not.toHaveBeenCalled();
    await s.produce(1, "b");
    expect(followerFetched).toHaveBeenCalled();
  }),
);

test.each([
  ["falls silent", (s) => s.act("cut", 1, 3)],
  ["hangs up", async (s) => (await s.act("kill", "controller"), await s.act("kill", 3))],
])("on an idle partition, a follower that %s has lagged since its last fetch", (_, fail) =>
  story(async (s) => {
    await s.produce(1, "a");
    await s.sleep(10 * LAG_MS);
    await fail(s);
    const failedAt = s.now;
    await s.sleep(LAG_MS / 2);
    await s.produce(1, "b", { acks: 1 });
    await s.until(() => s.events("follower-lagging").length > 0);
    expect(s.now - failedAt).toBeGreaterThan(LAG_MS - FETCH_WAIT_MS);
    expect(Math.abs(s.events("follower-lagging")[0].lagMs - (s.now - failedAt))).toBeLessThan(FETCH_WAIT_MS + 20);
  })(),
);

test(
  "on an idle partition, a follower whose admission was refused is proposed again",
  story(async (s) => {
    await s.lose(3);
    s.cluster.holdMs = (_, name) => (name === "alter-partition" ? 600_000 : 0);
    await s.act("start", 3);
    const { isr } = s.replica(1).role;
    await s.until(() => isr.maximal.includes(3));
    await s.sleep(3 * FETCH_WAIT_MS);
    // This is what a refused proposal does. No new metadata comes with a refusal.
    isr.adopt();
    expect(isr.maximal).toEqual([1, 2]);
    await s.until(() => isr.maximal.includes(3), FETCH_WAIT_MS + 20);
  }),
);

test(
  "on an idle partition, a follower hears that retention has moved the start of the log",
  story(
    async (s) => {
      await s.produce(1, "a");
      // After its restart, broker 2 checks for old segments half a minute later than the leader does.
      await s.sleep(30_000);
      await s.act("stop", 2);
      await s.act("start", 2);
      await s.until(() => s.log(1).startOffset === 1);
      await s.sleep(FETCH_WAIT_MS + 20);
      expect(s.log(2).startOffset).toBe(1);
    },
    { settings: { "log.retention.check.interval.ms": 60_000 }, config: { "retention.ms": 1000 } },
  ),
);

// In the next two stories, the extra fetch stands for one on a connection that the follower has given up.
test(
  "two waiting fetches of one follower that name different log starts do not wake each other without end",
  story(async (s) => {
    await s.produce(1, "a");
    await s.sleep(3 * FETCH_WAIT_MS);
    const leader = s.replica(1).role;
    const followerFetched = leader.followerFetched.bind(leader);
    // Such a loop would never let virtual time move, so the test must break it from inside.
    const reads = vi.spyOn(leader, "followerFetched").mockImplementation((...fetch) => {
      expect(reads.mock.calls.length).toBeLessThan(100);
      return followerFetched(...fetch);
    });
    const late = await s.fetch(1, 1, { replicaId: 3, logStartOffset: 1, maxWaitMs: 4 * FETCH_WAIT_MS });
    expect(late.error).toBe("NONE");
    await s.until(() => leader.isr.followers.get(3).logStartOffset === 0, FETCH_WAIT_MS + 20);
  }),
);

test(
  "on an idle partition, a late fetch from an older offset does not cost a follower its place in the ISR",
  story(async (s) => {
    await s.produce(1, "a");
    await s.sleep(10 * LAG_MS);
    expect(await s.fetch(1, 0, { replicaId: 3, logStartOffset: 0 })).toMatchObject({ values: "a" });
    await s.until(() => s.replica(1).role.isr.followers.get(3).leo === 1, FETCH_WAIT_MS + 20);
    await s.sleep(2 * LAG_MS);
    expect(s.events("follower-lagging")).toEqual([]);
  }),
);

test(
  "a lag limit that is lowered on a running topic takes effect",
  story(
    async (s) => {
      await s.configure({ "replica.lag.time.max.ms": 1000 });
      await s.sleep(100);
      await s.act("cut", 1, 3);
      expect(await s.produce(1, "a", { timeoutMs: 1600 })).toBe(0);
      expect(s.state.isr).toEqual([1, 2]);
    },
    { config: PATIENT },
  ),
);

test.each([[[]], [[{ name: TOPIC, partitions: [] }]]])(
  "a consumer that fetches from %j is answered at once",
  (topics) =>
    story(async (s) => {
      const askedAt = s.now;
      const response = await s.request(1, Fetch, { maxWaitMs: 60_000, minBytes: 1, maxBytes: 1000, topics });
      expect(response).toMatchObject({ errorCode: 0, topics: [] });
      expect(s.now - askedAt).toBeLessThan(100);
    })(),
);

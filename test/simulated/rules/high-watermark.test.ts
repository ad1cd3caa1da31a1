import { EARLIEST_TIMESTAMP, LATEST_TIMESTAMP, MAX_TIMESTAMP } from "@tidemark/protocol";
import { expect, test } from "vitest";
import { ELR, PartitionStage, PATIENT } from "../../support/partition-stage.ts";
import { storiesOn } from "../../support/stage.ts";

const story = storiesOn(PartitionStage);

const SLOW_NEWS = { "replica.fetch.wait.max.ms": 20_000, ...PATIENT };

test(
  "the high watermark is the smallest LEO in the ISR, and consumers read only below it",
  story(
    async (s) => {
      await s.produce(1, "a");
      await s.act("cut", 1, 3);
      await s.produce(1, "b", { acks: 1 });
      await s.sleep(100);
      expect([1, 2, 3].map((id) => s.log(id).endOffset)).toEqual([2, 2, 1]);
      expect(await s.fetch(1, 0)).toMatchObject({ values: "a", highWatermark: 1, lastStableOffset: 1 });
      expect(await s.fetch(1, 2)).toMatchObject({ values: "", error: "NONE" });
      expect(await s.fetch(1, 3)).toMatchObject({ error: "OFFSET_OUT_OF_RANGE" });
      const parked = s.fetch(1, 1, { maxWaitMs: 60_000 });
      await s.act("heal");
      expect(await parked).toMatchObject({ values: "b", highWatermark: 2 });
    },
    { config: PATIENT },
  ),
);

test(
  "the high watermark also waits for a caught-up follower that is about to join the ISR",
  story(
    async (s) => {
      await s.lose(3);
      await s.act("delay", 1, 3, 100);
      // The leader's one proposal at a time is taken up by broker 2, so broker 3 is in no version of the ISR.
      await s.lose(2);
      s.cluster.holdMs = (_, name) => (name === "alter-partition" ? 60_000 : 0);
      await s.act("start", 2);
      await s.act("start", 3);
      await s.sleep(1000);
      expect(s.replica(1).role.isr.maximal).toEqual([1, 2]);
      await s.produce(1, "a");
      expect(s.values(3)).toBe("a");
    },
    { config: PATIENT },
  ),
);

test.each([
  ["under the classic rules the high watermark goes on", {}, "a"],
  ["with eligible leader replicas the high watermark stands still", ELR, ""],
])("below min.insync.replicas, %s", (_, settings, readable) =>
  story(
    async (s) => {
      await s.lose(2);
      await s.lose(3);
      expect(await s.produce(1, "a", { acks: 1 })).toBe(0);
      expect((await s.fetch(1, 0)).values).toBe(readable);
    },
    { settings, config: { "min.insync.replicas": 2 } },
  )(),
);

test(
  "a follower hears of the high watermark only with its next records",
  story(
    async (s) => {
      await s.produce(1, "a");
      await s.sleep(5000);
      expect(s.log(1).highWatermark).toBe(1);
      expect(s.log(2).highWatermark).toBe(0);
      await s.produce(1, "b");
      expect(s.log(1).highWatermark).toBe(2);
      expect(s.log(2).highWatermark).toBe(1);
    },
    { settings: SLOW_NEWS },
  ),
);

test(
  "a new leader's high watermark waits for every ISR member's first fetch, and so does the latest offset",
  story(
    async (s) => {
      await s.produce(1, "a");
      expect(await s.offset(1, LATEST_TIMESTAMP)).toBe(1);
      await s.act("cut", 2, 3);
      await s.handTo(2);
      await s.sleep(1000);
      expect(s.log(2).highWatermark).toBe(0);
      expect(await s.offset(2, LATEST_TIMESTAMP)).toBe("OFFSET_NOT_AVAILABLE");
      expect(await s.offset(2, LATEST_TIMESTAMP, { version: 4 })).toBe("LEADER_NOT_AVAILABLE");
      expect(await s.offset(2, LATEST_TIMESTAMP, { replicaId: 3 })).toBe(1);
      expect(await s.offset(2, EARLIEST_TIMESTAMP)).toBe(0);
      await s.act("heal");
      await s.until(() => s.log(2).highWatermark === 1);
      expect(await s.offset(2, LATEST_TIMESTAMP)).toBe(1);
    },
    { settings: SLOW_NEWS },
  ),
);

test(
  "a restarted replica has the high watermark of its last checkpoint",
  story(async (s) => {
    await s.produce(1, "a");
    await s.sleep(6000);
    await s.produce(1, "b");
    await s.lose(1);
    await s.act("start", 1);
    expect(s.events("became-follower").findLast(({ node }) => node === 1)).toMatchObject({ leo: 2, highWatermark: 1 });
  }),
);

test(
  "a search by time finds the first committed record at or after that time",
  story(
    async (s) => {
      for (const timestamp of [10, 30, 20, 50, 40]) await s.produce(1, s.batch("x", undefined, timestamp));
      const found = await Promise.all([0, 11, 30, 31, 51, MAX_TIMESTAMP].map((time) => s.offset(1, time)));
      expect(found).toEqual([0, 1, 1, 3, -1, 3]);
    },
    { config: { "index.interval.bytes": 0, "segment.bytes": 220, "retention.ms": -1 } },
  ),
);

test(
  "a fetch waits for min bytes, and returns a first batch that is over its limit",
  story(async (s) => {
    await s.produce(1, "a");
    await s.produce(1, "b");
    expect((await s.fetch(1, 0, { maxBytes: 1 })).values).toBe("a");
    const startedAt = s.now;
    expect((await s.fetch(1, 0, { minBytes: 10_000, maxWaitMs: 700 })).values).toBe("ab");
    expect(s.now - startedAt).toBeGreaterThanOrEqual(700);
  }),
);

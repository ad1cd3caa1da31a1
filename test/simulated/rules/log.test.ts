import { buildBatch, offsetsOfFiles, readBatchHeader, splitBatches } from "@tidemark/protocol";
import { expect, test } from "vitest";
import { PartitionStage, PATIENT, TOPIC } from "../../support/partition-stage.ts";
import { storiesOn } from "../../support/stage.ts";

const story = storiesOn(PartitionStage);

const BATCH_BYTES = 69;
const TWO_BATCHES = { "segment.bytes": 2 * BATCH_BYTES };
const CHECKING = { "log.flush.scheduler.interval.ms": 100 };

function folder(s, id) {
  const { disk, dir } = s.cluster.dataFolder(id);
  const path = (base, suffix = ".log") => `${dir}/${TOPIC}-0/${String(base).padStart(20, "0")}${suffix}`;
  return { disk, dir, path, segments: () => offsetsOfFiles(disk.list(`${dir}/${TOPIC}-0`), ".log") };
}

function flipByte(disk, path, position) {
  const bytes = disk.readFile(path);
  bytes[position] ^= 0xff;
  const file = disk.open(path);
  file.truncate(0);
  file.append([bytes]);
}

async function write(s, letters) {
  for (const value of letters) await s.produce(s.state.leader, value);
  await s.sleep(50);
}

test(
  "segments are named for their first offset, roll by size, and are the same bytes on every replica",
  story(
    async (s) => {
      await write(s, "abc");
      await s.handTo(2);
      await write(s, "de");
      const [leader, follower] = [folder(s, 2), folder(s, 3)];
      expect(leader.segments()).toEqual([0, 2, 4]);
      const bytes = leader.disk.readFile(leader.path(2));
      expect(splitBatches(bytes).map((batch) => readBatchHeader(batch))).toMatchObject([
        { baseOffset: 2, leaderEpoch: 0 },
        { baseOffset: 3, leaderEpoch: 1 },
      ]);
      expect(follower.disk.readFile(follower.path(2))).toEqual(bytes);
    },
    { config: TWO_BATCHES },
  ),
);

test(
  "a segment rolls once its records span segment.ms",
  story(
    async (s) => {
      for (const timestamp of [1000, 1500, 1501]) await s.produce(1, s.batch("a", undefined, timestamp));
      expect(folder(s, 1).segments()).toEqual([0, 2]);
    },
    { config: { "segment.ms": 500 } },
  ),
);

test(
  "the index has an entry for each interval, and a read from any offset starts at the batch that holds it",
  story(
    async (s) => {
      await write(
        s,
        Array.from({ length: 300 }, (_, index) => String(index).padStart(3, "0")),
      );
      expect(s.log(1).files.segments[0].summary.indexLength).toBe(149);
      for (const offset of [0, 1, 3, 449, 800, 899]) {
        expect((await s.fetch(1, offset, { maxBytes: 1 })).values).toBe(
          String(Math.floor(offset / 3)).padStart(3, "0"),
        );
      }
    },
    { replicas: [1], config: { "index.interval.bytes": 100 } },
  ),
);

test(
  "retention deletes whole segments but none that is uncommitted, and rolls before it deletes the last",
  story(
    async (s) => {
      await write(s, "abc");
      await s.act("cut", 1, 3);
      await s.produce(1, "d", { acks: 1 });
      await s.sleep(20_000);
      expect(folder(s, 1).segments()).toEqual([2]);
      await s.act("heal");
      await s.until(() => s.log(1).startOffset === 4);
      await s.lose(1);
      await s.act("start", 1);
      expect(folder(s, 1).segments()).toEqual([4]);
      expect(s.log(1).endOffset).toBe(4);
    },
    { config: { ...TWO_BATCHES, ...PATIENT, "retention.ms": 1000 } },
  ),
);

test.each([
  ["only rolled segments", {}, "abcd"],
  ["everything under flush.messages=1", { "flush.messages": 1 }, "abcde"],
  ["no more under flush.ms alone, which nothing checks", { "flush.ms": 10 }, "abcd"],
  ["everything once a check finds that flush.ms has passed", { "flush.ms": 10 }, "abcde", CHECKING],
  ["everything under the check alone, whose interval is the default of flush.ms", {}, "abcde", CHECKING],
  ["no more while the checks find that flush.ms has not passed", { "flush.ms": 60_000 }, "abcd", CHECKING],
])("a power cut spares %s", (_, config, values, settings = {}) =>
  story(
    async (s) => {
      await write(s, "abcde");
      await s.sleep(1000);
      await s.lose(1, "power-off");
      await s.act("start", 1);
      expect(s.values(1)).toBe(values);
    },
    { replicas: [1], settings, config: { ...TWO_BATCHES, ...config } },
  )(),
);

test(
  "a restart reads only what lies past the recovery point, and nothing after a clean stop",
  story(
    async (s) => {
      await write(s, "abcde");
      for (const how of ["kill", "stop"]) {
        await s.lose(1, how);
        await s.act("start", 1);
      }
      expect(s.events("log-recovered")).toMatchObject([{ leo: 5, scannedBytes: BATCH_BYTES, droppedBytes: 0 }]);
    },
    { replicas: [1], config: TWO_BATCHES },
  ),
);

test(
  "recovery cuts at a corrupt batch, and the replica fetches the rest again",
  story(async (s) => {
    await write(s, "abc");
    await s.lose(3);
    flipByte(folder(s, 3).disk, folder(s, 3).path(0), BATCH_BYTES + 65);
    await s.act("start", 3);
    await s.until(() => s.state.isr.includes(3));
    expect(s.events("log-recovered")).toMatchObject([{ node: 3, leo: 1, droppedBytes: 2 * BATCH_BYTES }]);
    expect(s.values(3)).toBe("abc");
  }),
);

test.each([4096, 0])(
  "damage inside flushed data is reported by file and offset, and never served, with an index entry every %i bytes",
  (interval) =>
    story(
      async (s) => {
        await write(s, "abcde");
        await s.lose(1, "stop");
        const { disk, path } = folder(s, 1);
        flipByte(disk, path(0), BATCH_BYTES + 65);
        await s.act("start", 1);
        for (let reads = 0; reads < 2; reads++) {
          expect((await s.fetch(1, 0)).values).toBe("a");
          expect(await s.fetch(1, 1)).toMatchObject({ error: "CORRUPT_MESSAGE", values: "" });
        }
        expect((await s.fetch(1, 2)).values).toBe("cde");
        expect(s.events("log-damaged")).toMatchObject([{ file: path(0), offset: 1, position: BATCH_BYTES }]);
      },
      { replicas: [1], config: { ...TWO_BATCHES, "index.interval.bytes": interval } },
    )(),
);

test(
  "a damaged checkpoint, or a damaged topic id of format 1, costs no record",
  story(
    async (s) => {
      await write(s, "abc");
      await s.lose(1, "stop");
      const { disk, dir } = folder(s, 1);
      for (const name of ["high-watermarks", "clean-shutdown"]) flipByte(disk, `${dir}/${name}`, 4);
      const marker = disk.list(`${dir}/${TOPIC}-0`).find((name) => name.endsWith(".topic-id"));
      disk.rename(`${dir}/${TOPIC}-0/${marker}`, `${dir}/${TOPIC}-0/topic-id`);
      await s.act("start", 1);
      expect(await s.fetch(1, 0)).toMatchObject({ values: "abc", highWatermark: 3 });
    },
    { replicas: [1] },
  ),
);

test(
  "a broker whose disk is full halts, and leadership moves",
  story(async (s) => {
    await s.act("fill-disk", 1);
    await expect(s.produce(1, "a")).rejects.toThrow("Lost the connection");
    expect(s.cluster.state(1)).toBe("down");
    expect(s.events("disk-failed")[0].code).toBe("ENOSPC");
    await s.until(() => s.state.leader === 2);
  }),
);

test(
  "records without timestamps roll and expire by the time at which they were written, through a restart",
  story(
    async (s) => {
      await s.produce(1, s.batch("a", undefined, -1));
      await s.sleep(15_000);
      await s.produce(1, s.batch("b", undefined, -1));
      expect(folder(s, 1).segments()).toEqual([0, 1]);
      await s.lose(1, "stop");
      await s.act("start", 1);
      expect(s.values(1)).toBe("ab");
      await s.sleep(11_000);
      expect(s.values(1)).toBe("b");
    },
    { replicas: [1], config: { "segment.ms": 10_000, "retention.ms": 20_000 } },
  ),
);

test(
  "a follower with an empty disk catches up with a leader whose log starts inside a batch",
  story(async (s) => {
    await write(s, ["a", "bcd", "e"]);
    await s.lose(3, "wipe-disk");
    s.log(1).advanceStart(2);
    await s.act("start", 3);
    await s.until(() => s.state.isr.includes(3));
    expect(s.values(3)).toBe("bcde");
    expect(s.log(3).startOffset).toBe(2);
  }),
);

test(
  "a replica's deletion is announced while its files are still there",
  story(async (s) => {
    await write(s, "a");
    const announced = [];
    s.cluster.onEvent(
      ({ kind, node }) => kind === "replica-deleted" && announced.push([node, folder(s, node).segments()]),
    );
    await s.lose(3);
    await s.ask("delete-topic", { name: TOPIC });
    await s.sleep(50);
    await s.act("start", 3);
    expect(announced.toSorted(([a], [b]) => a - b)).toEqual([
      [1, [0]],
      [2, [0]],
      [3, [0]],
    ]);
    expect(folder(s, 3).segments()).toEqual([]);
  }),
);

test(
  "a segment rolls when its index is full",
  story(
    async (s) => {
      await write(s, "abcdefgh");
      expect(folder(s, 1).segments()).toEqual([0, 3, 6]);
    },
    { replicas: [1], config: { "index.interval.bytes": 0, "segment.index.bytes": 36 } },
  ),
);

test(
  "jitter makes segments roll sooner than segment.ms, each by a time of its own",
  story(
    async (s) => {
      for (let second = 0; second < 100; second++) await s.produce(1, s.batch("a", undefined, 1000 * second));
      const bases = folder(s, 1).segments();
      const lengths = bases.slice(1).map((base, index) => base - bases[index]);
      expect(Math.max(...lengths)).toBeLessThanOrEqual(10);
      expect(new Set(lengths).size).toBeGreaterThan(3);
    },
    { replicas: [1], config: { "segment.ms": 10_000, "segment.jitter.ms": 8000, "retention.ms": -1 } },
  ),
);

test.each([
  ["delete", "log.retention.check.interval.ms", "log.cleaner.backoff.ms"],
  ["compact,delete", "log.cleaner.backoff.ms", "log.retention.check.interval.ms"],
])("under cleanup.policy=%s, retention goes by %s and not by %s", async (policy, timer, other) => {
  const startsAt = (expected, soon, late) =>
    story(
      async (s) => {
        await s.produce(1, buildBatch([{ timestamp: s.world.env.clock.now(), key: "k", value: "a" }]));
        await s.sleep(2000);
        expect(s.log(1).startOffset).toBe(expected);
      },
      {
        replicas: [1],
        settings: { [soon]: 100, [late]: 60_000 },
        config: { "cleanup.policy": policy, "retention.ms": 1 },
      },
    )();
  await startsAt(1, timer, other);
  await startsAt(0, other, timer);
});

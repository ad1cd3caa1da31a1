import { Consumer } from "@tidemark/client";
import { readLogWindow } from "@tidemark/cluster";
import {
  BatchAttribute,
  BatchBuilder,
  CODECS,
  decodeRecords,
  MAX_TIMESTAMP,
  readBatchHeader,
  splitBatches,
} from "@tidemark/protocol";
import { expect, test } from "vitest";
import { PartitionStage, PATIENT, TOPIC } from "../../support/partition-stage.ts";
import { storiesOn } from "../../support/stage.ts";

const story = storiesOn(PartitionStage);

/** Each batch is a segment, and every rolled one is compacted within 100 ms. */
const eagerly = (config = {}, rest = {}) => ({
  config: { "cleanup.policy": "compact", "segment.ms": 1, "min.cleanable.dirty.ratio": 0, ...config },
  settings: { "log.cleaner.backoff.ms": 100 },
  ...rest,
});
const ALONE = { replicas: [1] };

/** In "a1 b-", key a gets the value 1 and key b a tombstone. */
function batch(s, words, { sequence, codec, time = s.world.env.clock.now() } = {}) {
  const builder = new BatchBuilder();
  for (const [index, [key, value]] of words.split(" ").entries()) {
    const headers = [{ key: "word", value: key + value }];
    builder.add({ timestamp: time + index, key, value: value === "-" ? null : value, headers });
  }
  return builder.finish(sequence, codec);
}

async function write(s, ...batches) {
  for (const words of batches) {
    expect(await s.produce(s.state.leader, batch(s, words))).toBeTypeOf("number");
    await s.sleep(10);
  }
}

const batchesOf = (s, id) => [...s.log(id).batchesFrom(0)];
const recordsOf = (s, id) => batchesOf(s, id).flatMap(({ bytes }) => decodeRecords(bytes));
const show = (records) => records.map(({ offset, key, value }) => `${offset}:${key}${value ?? "-"}`).join(" ");
const held = (s, id = 1) => show(recordsOf(s, id));
const settle = (s) => s.sleep(500);

test(
  "every replica keeps each key's last record at its offset, and leaves the active segment alone",
  story(async (s) => {
    await write(s, "a1 b1", "a2", "c1 b2 c2", "a3 a4");
    await settle(s);
    for (const id of [1, 2, 3]) expect(held(s, id)).toBe("2:a2 4:b2 5:c2 6:a3 7:a4");
    expect(s.log(1).startOffset).toBe(0);
    expect((await s.fetch(1, 0)).values).toBe("22234");
  }, eagerly()),
);

test.each(CODECS)("a %s batch keeps its codec, and its records their times and headers", (codec) =>
  story(
    async (s) => {
      await s.produce(1, batch(s, "a1 b1 c- d1", { codec, time: 1000 }));
      await write(s, "a2 d2", "z1");
      await settle(s);
      const [{ header, bytes }] = batchesOf(s, 1);
      expect(CODECS[header.attributes & BatchAttribute.codec]).toBe(codec);
      expect(header).toMatchObject({ baseOffset: 0, lastOffset: 3, maxTimestamp: 1002 });
      const kept = decodeRecords(bytes).map((one) => [one.offset, one.timestamp, String(one.headers[0].value)]);
      expect(kept).toEqual([
        [1, 1001, "b1"],
        [2, 1002, "c-"],
      ]);
    },
    eagerly({}, ALONE),
  )(),
);

test(
  "a tombstone stays for delete.retention.ms after its first pass, through a restart, and goes in a later pass",
  story(
    async (s) => {
      await write(s, "a1 b1", "a-", "x1");
      await settle(s);
      await s.lose(1);
      await s.act("start", 1);
      await write(s, "x2");
      await settle(s);
      expect(held(s)).toBe("1:b1 2:a- 3:x1 4:x2");
      await s.sleep(20_000);
      await write(s, "x3");
      await settle(s);
      expect(held(s)).toBe("1:b1 4:x2 5:x3");
    },
    eagerly({ "delete.retention.ms": 20_000 }, ALONE),
  ),
);

test(
  "a follower finishes a pass during which its high watermark goes back",
  story(async (s) => {
    await write(s, "a1", "a2", "z1");
    expect(held(s, 2)).toBe("0:a1 1:a2 2:z1");
    // This is what the answer of a new leader does, if that leader has not yet heard of the last commits.
    const log = s.log(2);
    s.world.scheduler.afterStep.add(() => log.files.isPinned && log.setHighWatermark(0));
    await settle(s);
    expect(held(s, 2)).toBe("1:a2 2:z1");
  }, eagerly()),
);

test(
  "a record that is not committed replaces nothing",
  story(async (s) => {
    await write(s, "a1");
    await s.act("cut", 1, 3);
    for (const words of ["a2", "x1", "x2"]) await s.produce(1, batch(s, words), { acks: 1 }).then(() => s.sleep(10));
    await settle(s);
    expect(held(s)).toBe("0:a1 1:a2 2:x1 3:x2");
    await s.act("heal");
    await s.until(() => held(s) === "1:a2 2:x1 3:x2");
  }, eagerly(PATIENT)),
);

test.each([
  ["min.compaction.lag.ms holds compaction back", { "min.compaction.lag.ms": 5000 }],
  ["max.compaction.lag.ms overrides the ratio", { "max.compaction.lag.ms": 5000, "min.cleanable.dirty.ratio": 1 }],
])("%s", (_, config) =>
  story(
    async (s) => {
      await write(s, "a1", "a2", "x1");
      await s.sleep(4500);
      expect(held(s)).toBe("0:a1 1:a2 2:x1");
      await s.sleep(1000);
      expect(held(s)).toBe("1:a2 2:x1");
    },
    eagerly(config, ALONE),
  )(),
);

test.each([
  ["compact", "1:a2 2:x1"],
  ["compact,delete", ""],
  [" Delete , COMPACT ", ""],
])("retention applies only if the policy has delete: %s", (policy, left) =>
  story(
    async (s) => {
      await write(s, "a1", "a2", "x1");
      await settle(s);
      expect(held(s)).toBe("1:a2 2:x1");
      await s.sleep(11_000);
      expect(held(s)).toBe(left);
    },
    eagerly({ "cleanup.policy": policy, "retention.ms": 2000 }, ALONE),
  )(),
);

test(
  "a record without a key is refused, and one from before the topic was compacted is dropped",
  story(
    async (s) => {
      expect(await s.produce(1, "v")).toBe(0);
      await s.configure({ "cleanup.policy": "compact" });
      await s.sleep(20);
      expect(await s.produce(1, "v")).toBe("INVALID_RECORD");
      await write(s, "a1", "x1");
      await settle(s);
      expect(held(s)).toBe("1:a1 2:x1");
    },
    eagerly({ "cleanup.policy": "delete" }, ALONE),
  ),
);

test(
  "a new replica copies the gaps, and learns each epoch's start and each producer's place from empty batches",
  story(
    async (s) => {
      const sequence = { producerId: 7, producerEpoch: 0, baseSequence: 0 };
      await write(s, "a1", "a2");
      await s.produce(1, batch(s, "a3 a4", { sequence }));
      await s.handTo(2);
      await write(s, "a5", "a6", "a7", "x1");
      await settle(s);
      await s.reassign([2, 1, 3]);
      await s.until(() => s.state.isr.includes(3));
      expect(held(s, 3)).toBe("6:a7 7:x1");
      expect(s.log(3).epochs.entries.slice(0, 2)).toEqual([
        { epoch: 0, startOffset: 0 },
        { epoch: 1, startOffset: 4 },
      ]);
      // A consumer is sent only the empty batch that Kafka would have too: the producer's last.
      const sent = splitBatches((await s.fetch(2, 0)).records).map((bytes) => readBatchHeader(bytes).baseOffset);
      expect(sent).toEqual([2, 6, 7]);
      await s.handTo(3);
      expect(await s.produce(3, batch(s, "a3 a4", { sequence }))).toBe(2);
    },
    eagerly({}, { replicas: [1, 2] }),
  ),
);

test(
  "gaps outlive a change of the policy back to delete, and a restart that reads everything",
  story(
    async (s) => {
      await write(s, "a1", "a2", "a3", "x1");
      await settle(s);
      await s.configure({ "cleanup.policy": "delete" });
      await s.lose(1);
      const { disk, dir } = s.cluster.dataFolder(1);
      for (const name of disk.list(`${dir}/t-0`)) if (name.endsWith(".state")) disk.remove(`${dir}/t-0/${name}`);
      await s.act("start", 1);
      expect(held(s)).toBe("2:a3 3:x1");
    },
    eagerly({}, ALONE),
  ),
);

test(
  "after an unclean election, a follower cuts its log inside a gap and copies the new leader's",
  story(
    async (s) => {
      await write(s, "a1", "b1");
      await s.lose(2);
      await write(s, "b2", "b3", "b4", "x1");
      await settle(s);
      expect(held(s, 1)).toBe("0:a1 4:b4 5:x1");
      await s.lose(1);
      await s.act("start", 2);
      await s.until(() => s.state.leader === 2);
      await s.sleep(20);
      await write(s, "c1");
      await s.act("start", 1);
      await s.until(() => s.state.isr.includes(1));
      expect(held(s, 1)).toBe("0:a1 1:b1 2:c1");
      expect(held(s, 2)).toBe("0:a1 1:b1 2:c1");
    },
    eagerly({ "unclean.leader.election.enable": true }, { replicas: [1, 2] }),
  ),
);

test(
  "a search by time passes over records that are gone",
  story(
    async (s) => {
      await s.produce(1, batch(s, "a1 b1", { time: 9000 }));
      for (const [words, time] of [
        ["c1", 1000],
        ["a2 b2", 2000],
        ["x1", 3000],
      ]) {
        await s.produce(1, batch(s, words, { time }));
      }
      await settle(s);
      expect(held(s)).toBe("2:c1 3:a2 4:b2 5:x1");
      expect(await s.offset(1, 0)).toBe(2);
      expect(await s.offset(1, 2001)).toBe(4);
      expect(await s.offset(1, 8000)).toBe(-1);
      expect(await s.offset(1, MAX_TIMESTAMP, { version: 7 })).toBe(5);
    },
    eagerly({ "segment.bytes": 120 }, ALONE),
  ),
);

test(
  "our consumer and the reader of files pass over gaps and empty batches",
  story(
    async (s) => {
      await write(s, "a1", "a2");
      await s.lose(2);
      await write(s, "a3 b1 c1", "c2 a4", "x1");
      await settle(s);
      const { bootstrapServers } = s.cluster;
      const config = { bootstrapServers, "auto.offset.reset": "earliest", "max.partition.fetch.bytes": 1 };
      const consumer = new Consumer(s.world.env, { ...config, partitions: [{ topic: TOPIC, partition: 0 }] });
      const read = [];
      for await (const record of consumer) if (read.push(record) === 4) break;
      expect(show(read)).toBe("3:b1 5:c2 6:a4 7:x1");

      const sources = [1, 2].map((broker) => ({ broker, ...s.cluster.dataFolder(broker) }));
      const window = readLogWindow(sources, { topic: TOPIC, partition: 0 }, { limit: 10 });
      expect(window.replicas.map(({ records }) => show(records))).toEqual([show(read), "0:a1 1:a2"]);
      expect(window.diverged).toEqual([]);
    },
    eagerly({}, { replicas: [1, 2] }),
  ),
);

test(
  "keys that do not fit in the cleaner's memory take more passes, and end the same",
  story(
    async (s) => {
      await s.configure({ "cleanup.policy": "delete" });
      await write(s, "a1", "b1", "c1", "a2", "c2", "b2", "a3", "d1", "x1");
      await s.configure({ "cleanup.policy": "compact" });
      await s.sleep(2000);
      expect(held(s)).toBe("4:c2 5:b2 6:a3 7:d1 8:x1");
      expect(s.events("log-compacted").length).toBeGreaterThan(4);
    },
    {
      ...eagerly({ "segment.ms": 1e9, "segment.bytes": 330 }, ALONE),
      settings: { "log.cleaner.backoff.ms": 1000, "log.cleaner.dedupe.buffer.size": 1 },
    },
  ),
);

test.each(["kill", "power cut"])(
  "a %s at any write of a pass loses no key's value, and brings none back",
  async (how) => {
    const table = (s) => Object.fromEntries(recordsOf(s, 1).map(({ key, value }) => [key, value?.toString()]));
    let crashes = 0;
    for (let isDone = false; !isDone; crashes++) {
      await story(
        async (s) => {
          await write(s, "a1 b1", "c1", "d1", "a2", "b-", "c2 e1", "e2", "f1", "x1");
          const disk = s.cluster.disk(1);
          await s.configure({ "cleanup.policy": "compact" });
          disk.writesUntilCrash = crashes + 1;
          await settle(s);
          isDone = s.cluster.state(1) === "up";
          disk.writesUntilCrash = undefined;
          if (isDone) await s.act("kill", 1);
          if (how === "power cut") disk.cutPower({ ragged: true });
          const files = readLogWindow(
            [{ broker: 1, ...s.cluster.dataFolder(1) }],
            { topic: TOPIC, partition: 0 },
            { limit: 20 },
          );
          await s.act("start", 1);
          expect(show(files.replicas[0].records)).toBe(held(s));
          expect(table(s)).toEqual({ a: "2", c: "2", d: "1", e: "2", f: "1", x: "1" });
          await write(s, "x2");
          await settle(s);
          expect(held(s).replace("5:b- ", "")).toBe("3:d1 4:a2 6:c2 8:e2 9:f1 10:x1 11:x2");
          expect(s.events("log-damaged")).toEqual([]);
          expect(
            s.cluster
              .dataFolder(1)
              .disk.list(`${s.cluster.dataFolder(1).dir}/t-0`)
              .join(),
          ).not.toContain("cleaned");
        },
        eagerly(
          {
            "cleanup.policy": "delete",
            "segment.bytes": 260,
            "index.interval.bytes": 0,
            "delete.retention.ms": 0,
            "flush.messages": 1,
          },
          { brokers: 1, ...ALONE },
        ),
      )();
    }
    expect(crashes).toBeGreaterThan(20);
  },
);

import { BatchField, Produce, updateCrc } from "@tidemark/protocol";
import { expect, test } from "vitest";
import { ELR, LAG_MS, PartitionStage, PATIENT } from "../../support/partition-stage.ts";
import { storiesOn } from "../../support/stage.ts";

const story = storiesOn(PartitionStage);

const MIN_2 = { "min.insync.replicas": 2 };

test(
  "a write with several faults gets the first error, in the order from unknown topic to bad record",
  story(
    async (s) => {
      const two = Buffer.concat([s.batch("a"), s.batch("b")]);
      const damage = (batch) => batch.fill(0xff, batch.length - 2, batch.length - 1);
      const miscounted = s.batch("a");
      miscounted.writeInt32BE(2, BatchField.recordCount);
      updateCrc(miscounted);
      expect(await s.produce(2, two, { acks: 7, topic: "nowhere" })).toBe("UNKNOWN_TOPIC_OR_PARTITION");
      expect(await s.produce(2, two, { acks: 7 })).toBe("INVALID_RECORD");
      expect(await s.produce(2, "a", { acks: 7 })).toBe("INVALID_REQUIRED_ACKS");
      expect(await s.produce(2, "a")).toBe("NOT_LEADER_OR_FOLLOWER");
      expect(await s.produce(1, damage(s.batch("a".repeat(50))))).toBe("NOT_ENOUGH_REPLICAS");
      expect(await s.produce(1, damage(s.batch("a".repeat(50))), { acks: 1 })).toBe("MESSAGE_TOO_LARGE");
      expect(await s.produce(1, damage(s.batch("a")), { acks: 1 })).toBe("CORRUPT_MESSAGE");
      expect(await s.produce(1, miscounted, { acks: 1 })).toBe("INVALID_RECORD");
      expect(s.log(1).endOffset).toBe(0);
    },
    { config: { "min.insync.replicas": 4, "max.message.bytes": 200 } },
  ),
);

test(
  "under the rules of Kafka 4, min.insync.replicas is capped at the replication factor",
  story(async (s) => expect(await s.produce(1, "a")).toBe(0), { settings: ELR, config: { "min.insync.replicas": 4 } }),
);

test(
  "below min.insync.replicas acks=all is refused and appends nothing, while acks=1 goes on",
  story(
    async (s) => {
      await s.lose(2);
      expect(await s.produce(1, "a")).toBe(0);
      await s.lose(3);
      expect(await s.produce(1, "b")).toBe("NOT_ENOUGH_REPLICAS");
      expect(await s.produce(1, "c", { acks: 1 })).toBe(1);
      expect(s.values(1)).toBe("ac");
    },
    { config: MIN_2 },
  ),
);

test(
  "acks=all waits for the whole ISR, not for min.insync.replicas of it",
  story(
    async (s) => {
      await s.act("cut", 1, 3);
      const sentAt = s.now;
      expect(await s.produce(1, "a")).toBe(0);
      expect(s.now - sentAt).toBeGreaterThan(LAG_MS / 2);
      expect(s.state.isr).toEqual([1, 2]);
    },
    { config: MIN_2 },
  ),
);

test(
  "a write gets an error if the ISR shrinks too far while it waits, and is committed all the same",
  story(
    async (s) => {
      await s.act("cut", 1, 2);
      await s.act("cut", 1, 3);
      expect(await s.produce(1, "a")).toBe("NOT_ENOUGH_REPLICAS_AFTER_APPEND");
      expect((await s.fetch(1, 0)).values).toBe("a");
    },
    { config: MIN_2 },
  ),
);

test(
  "a time-out or a lost leadership ends the wait, and the write stays in the log",
  story(
    async (s) => {
      await s.act("cut", 1, 3);
      expect(await s.produce(1, "a", { timeoutMs: 100 })).toBe("REQUEST_TIMED_OUT");
      const waiting = s.produce(1, "b");
      await s.sleep(50);
      await s.handTo(2);
      expect(await waiting).toBe("NOT_LEADER_OR_FOLLOWER");
      expect((await s.fetch(2, 0, { maxWaitMs: 1000 })).values).toBe("ab");
    },
    { config: PATIENT },
  ),
);

test(
  "acks=1 is answered before any follower has the record",
  story(async (s) => {
    await s.act("isolate", 1);
    expect(await s.produce(1, "a", { acks: 1 })).toBe(0);
    expect(s.values(2)).toBe("");
    expect(s.values(3)).toBe("");
  }),
);

test(
  "acks=0 is never answered, and an error closes the connection",
  story(async (s) => {
    const [leader, follower] = [await s.connect(1), await s.connect(2)];
    for (const connection of [leader, follower]) connection.send(Produce, s.produceRequest("a", { acks: 0 }));
    await s.sleep(100);
    expect(leader.closed).toBe(false);
    expect(follower.closed).toBe(true);
    expect(s.values(1)).toBe("a");
  }),
);

test(
  "pipelined writes are appended at once, and answered in order",
  story(
    async (s) => {
      await s.act("cut", 1, 3);
      const connection = await s.connect(1);
      const answered = [];
      const send = (value, acks) =>
        connection.request(Produce, s.produceRequest(value, { acks }), 60_000).then(() => answered.push(value));
      const all = Promise.all([send("a", -1), send("b", 1), send("c", -1)]);
      await s.sleep(100);
      expect(s.values(1)).toBe("abc");
      expect(answered).toEqual([]);
      await s.act("heal");
      await all;
      expect(answered).toEqual(["a", "b", "c"]);
    },
    { config: PATIENT },
  ),
);

test(
  "a write that waited for a slow disk is refused if the leader has changed meanwhile",
  story(async (s) => {
    await s.act("slow-disk", 1, 1000);
    const waiting = s.produce(1, "a", { acks: 1 });
    await s.handTo(2);
    expect(await waiting).toBe("NOT_LEADER_OR_FOLLOWER");
    expect(s.values(1)).toBe("");
  }),
);

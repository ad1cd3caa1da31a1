import { transactionsOf } from "@tidemark/broker";
import * as kafka from "@tidemark/protocol";
import { describe, expect, test } from "vitest";
import { storiesOn } from "../../support/stage.ts";
import { COORDINATOR, TransactionStage, UNVERIFIED, VERSION_2 } from "../../support/transaction-stage.ts";

const story = storiesOn(TransactionStage);

const at = (offset: number) => [{ topic: "t", partition: 0, offset }];

describe.each([
  ["version 1", {}],
  ["version 2", VERSION_2],
])("in %s", (name, version) => {
  const tell = (body, options = {}) => story(body, { ...options, settings: { ...version, ...options.settings } });

  test(
    "read_committed gets what was committed, and stops at what is open",
    tell(async (s) => {
      const [one, other] = [await s.producer(), await s.producer({ "transactional.id": "other" })];
      await s.begin(one, "ab", "c");
      await one.commitTransaction();
      await s.begin(one, "d", "e");
      await one.abortTransaction();
      await s.begin(one, "f");
      await s.begin(other, "g");
      await other.commitTransaction();
      expect(await s.read(0)).toBe("ab");
      expect(await s.read(1)).toBe("c");
      expect(await s.read(0, "read_uncommitted")).toBe("abdfg");
      expect(s.contents()).toBe("abCdAfgC");
      expect(await s.admin.listOffsets("t", "latest", [0], "read_committed")).toMatchObject([{ offset: 5 }]);
      expect(await s.cluster.replicas(1)).toContainEqual(
        expect.objectContaining({ lastStableOffset: 5, highWatermark: 8 }),
      );
      await one.commitTransaction();
      expect(await s.read(0)).toBe("abfg");
      expect(await s.read(0, "read_committed", 3)).toBe("fg");
      expect(await s.read(0, "read_committed", 5)).toBe("fg");
      const epochs = s
        .events("marker-written")
        .filter((e) => e.partition === 0)
        .map((e) => e.producerEpoch);
      expect(epochs).toEqual(name === "version 1" ? [0, 0, 0, 0] : [1, 2, 1, 3]);
    }),
  );

  test(
    "a new producer aborts what the old one left open, and fences it",
    tell(async (s) => {
      const zombie = await s.producer();
      await s.begin(zombie, "a");
      const successor = await s.producer();
      await expect(zombie.send({ topic: "t", partition: 0, value: "z" })).rejects.toMatchObject({
        code: "INVALID_PRODUCER_EPOCH",
        mayHaveBeenWritten: false,
      });
      await expect(zombie.commitTransaction()).rejects.toMatchObject({ next: "abort" });
      await expect(zombie.abortTransaction()).rejects.toMatchObject({
        code: "PRODUCER_FENCED",
        next: "close",
        mayHaveCommitted: false,
      });
      await s.begin(successor, "b");
      await successor.commitTransaction();
      expect(await s.read()).toBe("b");
      expect(s.contents()).toBe("aAbC");
      expect(s.events("producer-fenced")[0]).toMatchObject({ producerEpoch: 0, wasOpen: true });
    }),
  );

  test(
    "a transaction past its time-out is aborted, by a new coordinator too",
    tell(async (s) => {
      const producer = await s.producer({ "transaction.timeout.ms": 20_000 });
      await s.begin(producer, "a");
      await s.lose(COORDINATOR);
      await s.until(() => s.contents() === "aA");
      const [{ node, ageMs }] = s.events("transaction-timed-out");
      expect(node).toBe(2);
      expect(Math.floor(ageMs / 2000)).toBe(10);
      await expect(producer.commitTransaction()).rejects.toMatchObject({ next: "close" });
      expect(await s.read()).toBe("");
    }),
  );

  test(
    "a commit that is prepared is finished by the next coordinator",
    tell(async (s) => {
      const producer = await s.producer();
      await s.begin(producer, "a", "b");
      await s.act("cut", COORDINATOR, 2);
      const committed = producer.commitTransaction();
      await s.until(() => s.contents(0) === "aC");
      expect(s.contents(1)).toBe("b");
      expect(s.states().at(-1)).toBe("PrepareCommit");
      await s.lose(COORDINATOR);
      await committed;
      await s.until(() => s.states().at(-1) === "CompleteCommit");
      expect(s.contents(0)).toBe("aCC");
      expect(await s.read(0)).toBe("a");
      expect(await s.read(1)).toBe("b");
      expect(s.events("transaction-loaded")).toMatchObject([{ state: "PrepareCommit" }]);
    }),
  );

  test(
    "open and aborted transactions outlast a new leader, rolled segments and a restart of all",
    tell(
      async (s) => {
        const producer = await s.producer({ "transaction.timeout.ms": 600_000 });
        for (const [text, end] of [
          ["ab", "abortTransaction"],
          ["c", "commitTransaction"],
          ["d", "abortTransaction"],
        ]) {
          await s.begin(producer, text);
          await producer[end]();
        }
        await s.begin(producer, "e");
        await s.lose(1);
        expect(await s.read()).toBe("c");
        await s.act("start", 1);
        for (const [id, how] of [
          [3, "stop"],
          [2, "kill"],
          [1, "stop"],
        ]) {
          await s.until(() => s.cluster.store.image.partition("t", 0).isr.length === 3);
          await s.act(how, id);
          await s.act("start", id);
          await s.sleep(6000);
          expect(await s.read()).toBe("c");
          expect(s.log().lastStableOffset).toBe(7);
        }
        await producer.commitTransaction();
        expect(await s.read()).toBe("ce");
      },
      { config: { "segment.bytes": "160" } },
    ),
  );

  test(
    "offsets count only once their transaction commits, whoever coordinates the group by then",
    tell(async (s) => {
      const producer = await s.producer();
      const send = async (offset) => {
        producer.beginTransaction();
        await producer.sendOffsetsToTransaction(at(offset), { groupId: "g" });
      };
      await send(5);
      expect(await s.committed()).toBe(-1);
      expect(await s.committed(true)).toBe("UNSTABLE_OFFSET_COMMIT");
      await s.lose(1);
      expect(await s.committed(true)).toBe("UNSTABLE_OFFSET_COMMIT");
      await producer.commitTransaction();
      await send(9);
      await producer.abortTransaction();
      await s.sleep(100);
      expect(await s.committed(true)).toBe(5);

      await send(7);
      await s.request(2, kafka.OffsetCommit, {
        groupId: "g",
        topics: [{ name: "t", partitions: [{ index: 0, offset: 6 }] }],
      });
      await producer.commitTransaction();
      await s.sleep(100);
      expect(await s.committed(true)).toBe(6);
    }),
  );

  test(
    "a member that the group has replaced cannot commit offsets in a transaction",
    tell(async (s) => {
      const producer = await s.producer();
      const consumer = s.consumer({ topics: ["t"], "group.id": "g", "enable.auto.commit": false });
      await consumer.poll(1000);
      const member = consumer.groupMetadata();
      producer.beginTransaction();
      await producer.sendOffsetsToTransaction(at(1), member);
      await consumer.close();
      await expect(producer.sendOffsetsToTransaction(at(2), member)).rejects.toMatchObject({
        code: "UNKNOWN_MEMBER_ID",
        next: "abort",
      });
      await expect(producer.commitTransaction()).rejects.toMatchObject({ next: "abort" });
      await producer.abortTransaction();
      await s.sleep(100);
      expect(await s.committed(true)).toBe(-1);
    }),
  );

  test(
    "after a send that failed, the producer aborts and goes on in a new epoch",
    tell(
      async (s) => {
        const producer = await s.producer();
        await s.begin(producer, "a");
        await expect(producer.send({ topic: "t", partition: 0, value: "x".repeat(300) })).rejects.toThrow(
          /max.message.bytes/,
        );
        await expect(producer.commitTransaction()).rejects.toMatchObject({ code: "MESSAGE_TOO_LARGE", next: "abort" });
        await producer.abortTransaction();
        await s.begin(producer, "b");
        await producer.commitTransaction();
        expect(await s.read()).toBe("b");
      },
      { config: { "max.message.bytes": "200" } },
    ),
  );
});

test(
  "a producer says which call is missing",
  story(async (s) => {
    const producer = await s.producer();
    await expect(producer.send({ topic: "t", value: "a" })).rejects.toThrow("Call beginTransaction first.");
    await expect(producer.commitTransaction()).rejects.toThrow("Call beginTransaction first.");
    producer.beginTransaction();
    expect(() => producer.beginTransaction()).toThrow("Commit or abort it first.");
    await producer.commitTransaction();
    await expect(s.producer({ acks: 1 })).rejects.toThrow("transactional.id needs acks=all");
    await expect(s.producer({ "transaction.timeout.ms": 900_001 })).rejects.toThrow("transaction.max.timeout.ms");
    expect(s.states()).toEqual(["Empty"]);
  }),
);

describe("a write that comes after its transaction's abort", () => {
  const writeLate = async (s) => {
    const who = await s.init();
    await s.add(who);
    await s.write(who, "a", 0);
    await s.end(who, false);
    return [who, await s.write(who, "b", 1)];
  };

  test(
    "is refused",
    story(async (s) => {
      const [who, answer] = await writeLate(s);
      expect(answer).toBe("INVALID_TXN_STATE");
      expect(await s.write(who, "b", 1, { version: 11 })).toBe("TRANSACTION_ABORTABLE");
    }),
  );

  test(
    "hangs without verification, until an operator aborts it",
    story(
      async (s) => {
        const [who] = await writeLate(s);
        await s.sleep(200_000);
        expect(s.contents()).toBe("aAb");
        expect(s.log().lastStableOffset).toBe(2);
        expect(await s.write({ ...who, transactional: false }, "c", 2)).toBe("INVALID_TXN_STATE");
        expect(await s.mark(who, false, -1)).toBe("TRANSACTION_COORDINATOR_FENCED");
        expect(await s.mark(who, false, 0)).toBe("NONE");
        expect(s.log().lastStableOffset).toBe(4);
      },
      {
        settings: {
          ...UNVERIFIED,
          "producer.id.expiration.ms": 60_000,
          "producer.id.expiration.check.interval.ms": 5000,
        },
      },
    ),
  );
});

test(
  "a write is refused if a marker arrives while the coordinator is confirming it",
  story(async (s) => {
    const who = await s.init();
    await s.add(who);
    await s.act("delay", 1, COORDINATOR, 300);
    const written = s.write(who, "a", 0);
    await s.sleep(100);
    await s.mark(who, false, 0);
    expect(await written).toBe("INVALID_TXN_STATE");
    expect(s.contents()).toBe("A");
  }),
);

test(
  "no write overtakes one that waits for the coordinator, or that must be sent again",
  story(async (s) => {
    const who = await s.init();
    await s.add(who, [0, 1]);
    const connection = await s.connect(1);
    await Promise.all(
      [0, 1, 2].map((n) => connection.request(kafka.Produce, s.produceRequest(who, "abc"[n], n), 9000)),
    );
    expect(s.contents()).toBe("abc");

    await s.act("kill", COORDINATOR);
    expect(await s.write(who, "d", 0, { partition: 1 })).toBe("NOT_ENOUGH_REPLICAS");
    await s.sleep(5000);
    expect(await s.write(who, "e", 1, { partition: 1 })).toBe("OUT_OF_ORDER_SEQUENCE_NUMBER");
    expect(await s.write(who, "d", 0, { partition: 1 })).toBe("NONE");
    expect(await s.write(who, "e", 1, { partition: 1 })).toBe("NONE");
  }),
);

test(
  "in version 1 a late EndTxn ends the next transaction",
  story(async (s) => {
    const who = await s.init();
    for (const [sequence, value] of ["a", "b"].entries()) {
      await s.add(who);
      await s.write(who, value, sequence);
      await s.end(who, true);
    }
    expect(await s.end(who, false)).toBe("INVALID_TXN_STATE");
    expect(await s.read()).toBe("ab");
  }),
);

test(
  "in version 2 a late EndTxn, write or marker cannot touch the next transaction",
  story(
    async (s) => {
      const who = await s.init();
      const next = { ...who, producerEpoch: 1 };
      await s.write(who, "a", 0, { version: 12 });
      expect(await s.end(who, true, 5)).toBe("NONE");
      expect(await s.end(who, true, 5)).toBe("NONE");
      expect(await s.end(who, false, 5)).toBe("INVALID_TXN_STATE");
      await s.write(next, "b", 0, { version: 12 });
      expect(await s.end(who, true, 5)).toBe("PRODUCER_FENCED");
      expect(await s.write(who, "c", 1, { version: 12 })).toBe("INVALID_PRODUCER_EPOCH");
      expect(await s.mark(next, true, 0, 2)).toBe("INVALID_PRODUCER_EPOCH");
      expect(await s.end(next, false, 5)).toBe("NONE");
      expect(await s.read()).toBe("a");
    },
    { settings: VERSION_2 },
  ),
);

test(
  "a truncation that cuts a marker opens its transaction again",
  story(
    async (s) => {
      const who = await s.init();
      await s.add(who);
      await s.write(who, "a", 0);
      await s.lose(2);
      await s.mark(who, false, 0);
      expect(s.contents(0, 1)).toBe("aA");
      expect(s.log(0, 1).lastStableOffset).toBe(2);
      await s.lose(3);
      await s.lose(1);
      await s.act("start", 2);
      await s.until(() => s.leader() === 2);
      await s.act("start", 1);
      await s.until(() => s.cluster.store.image.partition("t", 0).isr.includes(1));
      const log = s.log(0, 1);
      expect(s.contents(0, 1)).toBe("a");
      expect(log.lastStableOffset).toBe(0);
      expect(transactionsOf(log).abortedBetween(0, 9)).toEqual([]);
    },
    { config: { "unclean.leader.election.enable": "true" } },
  ),
);

test(
  "a marker that the ISR lacks does not move the last stable offset",
  story(async (s) => {
    const who = await s.init();
    await s.add(who);
    await s.write(who, "a", 0);
    await s.act("cut", 1, 2);
    const marked = s.mark(who, true, 0);
    await s.sleep(500);
    expect(s.contents()).toBe("aC");
    expect(s.log().highWatermark).toBe(1);
    expect(s.log().lastStableOffset).toBe(0);
    await s.act("heal");
    expect(await marked).toBe("NONE");
    expect(s.log().lastStableOffset).toBe(2);
  }),
);

test(
  "an idle id is forgotten, and one with an open transaction is not",
  story(
    async (s) => {
      const [idle, busy] = [await s.init(), await s.init({ transactionalId: "busy" })];
      await s.add(busy);
      await s.sleep(12_000);
      expect(await s.add(idle)).toBe("INVALID_PRODUCER_ID_MAPPING");
      expect(await s.end(busy, true)).toBe("NONE");
    },
    {
      settings: {
        "transactional.id.expiration.ms": 10_000,
        "transaction.remove.expired.transaction.cleanup.interval.ms": 1000,
      },
    },
  ),
);

test(
  "compaction drops aborted records, waits for open ones, and drops a marker only after its records",
  story(
    async (s) => {
      const producer = await s.producer({ "transaction.timeout.ms": 600_000 });
      const other = await s.producer({ "transactional.id": "other" });
      const write = async (who, text, end = "commitTransaction") => {
        await s.begin(who, text);
        await who[end]();
      };
      await write(producer, "xy");
      await write(producer, "X", "abortTransaction");
      await write(producer, "z");
      await s.begin(producer, "Y");
      for (const text of "pqrs") await write(other, text);
      await s.until(() => !s.contents().includes("X"));
      expect(s.contents().slice(0, 7)).toBe("xyCAzCY");
      expect(await s.read()).toBe("xyz");

      await producer.commitTransaction();
      for (const text of "tuvw") await write(other, text).then(() => s.sleep(3000));
      expect(s.contents().slice(0, 6)).toBe("xCzCYp");
      expect(await s.read()).toBe("xzYpqrstuvw");
      await s.act("stop", 1);
      await s.act("start", 1);
      await s.sleep(1000);
      expect(transactionsOf(s.log(0, 1)).abortedBetween(0, 99)).toEqual([]);
      expect(s.log(0, 1).lastStableOffset).toEqual(s.log().endOffset);
    },
    {
      settings: { "log.cleaner.backoff.ms": 500 },
      config: {
        "cleanup.policy": "compact",
        "segment.bytes": "320",
        "min.cleanable.dirty.ratio": "0",
        "delete.retention.ms": "1000",
      },
    },
  ),
);

test(
  "a consumer that has passed only a marker in one epoch sees no truncation in the next",
  story(async (s) => {
    const producer = await s.producer();
    const consumer = s.consumer({ partitions: [{ topic: "t", partition: 0 }] });
    await s.begin(producer, "a");
    expect(await consumer.poll(1000)).toHaveLength(1);
    await s.lose(1);
    await producer.commitTransaction();
    await s.act("start", 1);
    await consumer.poll(10_000);
    expect(consumer.positions()).toMatchObject([{ offset: 2 }]);
    await s.lose(2);
    await s.begin(producer, "b");
    expect(await consumer.poll(10_000)).toMatchObject([{ offset: 2 }]);
  }),
);

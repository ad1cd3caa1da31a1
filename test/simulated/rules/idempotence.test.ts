import { expect, test } from "vitest";
import { PartitionStage, PATIENT } from "../../support/partition-stage.ts";
import { storiesOn } from "../../support/stage.ts";

const story = storiesOn(PartitionStage);

const as = (baseSequence, producerEpoch = 0) => ({ sequence: { producerId: 7, producerEpoch, baseSequence } });

test(
  "a retry of any of the last five batches gets its first offset, and is not appended",
  story(async (s) => {
    for (const [sequence, value] of "abcdef".split("").entries()) await s.produce(1, value, as(sequence));
    expect(await s.produce(1, "b", as(1))).toBe(1);
    expect(await s.produce(1, "f", as(5))).toBe(5);
    expect(await s.produce(1, "a", as(0))).toBe("OUT_OF_ORDER_SEQUENCE_NUMBER");
    expect(s.values(1)).toBe("abcdef");
  }),
);

test(
  "a retry still waits for the ISR, and still needs min.insync.replicas",
  story(
    async (s) => {
      await s.act("cut", 1, 3);
      for (const _ of "12") expect(await s.produce(1, "a", { ...as(0), timeoutMs: 100 })).toBe("REQUEST_TIMED_OUT");
      await s.lose(3);
      expect(await s.produce(1, "a", as(0))).toBe("NOT_ENOUGH_REPLICAS");
      expect(s.values(1)).toBe("a");
    },
    { config: { "min.insync.replicas": 3, ...PATIENT } },
  ),
);

test(
  "an unknown producer starts anywhere; after that sequences run on and wrap, and a new epoch starts at zero",
  story(async (s) => {
    expect(await s.produce(1, "a", as(2 ** 31 - 1, 1))).toBe(0);
    expect(await s.produce(1, "x", as(1, 1))).toBe("OUT_OF_ORDER_SEQUENCE_NUMBER");
    expect(await s.produce(1, "b", as(0, 1))).toBe(1);
    expect(await s.produce(1, "x", as(1, 0))).toBe("INVALID_PRODUCER_EPOCH");
    expect(await s.produce(1, "x", as(1, 2))).toBe("OUT_OF_ORDER_SEQUENCE_NUMBER");
    expect(await s.produce(1, "c", as(0, 2))).toBe(2);
  }),
);

test.each(["kill", "stop"])("sequence numbers outlive a failover and a restart after a %s", (how) =>
  story(async (s) => {
    await s.produce(1, "a", as(0));
    await s.lose(1, how);
    expect(await s.produce(2, "a", as(0))).toBe(0);
    await s.act("start", 1);
    await s.until(() => s.state.isr.includes(1));
    await s.handTo(1);
    expect(await s.produce(1, "a", as(0))).toBe(0);
    expect(s.values(1)).toBe("a");
  })(),
);

test(
  "a batch that was truncated away is forgotten, so its retry is written",
  story(
    async (s) => {
      await s.produce(1, "a", as(0));
      await s.act("cut", 1, 2);
      await s.produce(1, "b", { ...as(1), timeoutMs: 100 });
      await s.handTo(2);
      await s.act("heal");
      await s.until(() => s.values(1) === "a");
      await s.handTo(1);
      expect(await s.produce(1, "b", as(1))).toBe(1);
      expect(s.values(1)).toBe("ab");
    },
    { replicas: [1, 2], config: PATIENT },
  ),
);

test(
  "a quiet producer outlives the retention of its records and a restart, and is forgotten only by age",
  story(
    async (s) => {
      await s.produce(1, "a", as(0));
      await s.until(() => s.log(1).startOffset === 1);
      await s.lose(1);
      await s.act("start", 1);
      expect(await s.produce(1, "a", as(0))).toBe(0);
      expect(s.values(1)).toBe("");
      expect(await s.produce(1, "z", as(9))).toBe("OUT_OF_ORDER_SEQUENCE_NUMBER");
      await s.sleep(70_000);
      expect(await s.produce(1, "z", as(9)), "before the first check").toBe("OUT_OF_ORDER_SEQUENCE_NUMBER");
      await s.sleep(600_000);
      expect(await s.produce(1, "z", as(9))).toBe(1);
    },
    { replicas: [1], settings: { "producer.id.expiration.ms": 60_000 }, config: { "retention.ms": 1000 } },
  ),
);

test.each([
  ["stop", "forgets", "aa"],
  ["kill", "reads again", "a"],
])("after a %s, a broker %s a producer that has expired since the last check", (how, _, values) =>
  story(
    async (s) => {
      await s.produce(1, "a", as(0));
      await s.sleep(2000);
      await s.lose(1, how);
      await s.act("start", 1);
      await s.produce(1, "a", as(0));
      expect(s.values(1)).toBe(values);
    },
    { replicas: [1], settings: { "producer.id.expiration.ms": 1000 } },
  )(),
);

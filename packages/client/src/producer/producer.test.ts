import { describe, expect, test } from "vitest";
import { InitProducerId, Produce } from "@tidemark/protocol";
import { storiesOn } from "../../../../test/support/stage.ts";
import { failureOf, Scene } from "../../test/scene.ts";
import { resolveProducerConfig } from "./config.ts";
import { murmur2, partitionForKey } from "./murmur2.ts";
import type { Producer } from "./producer.ts";

const story = storiesOn(Scene);

const SHORT = { "request.timeout.ms": 1000, "delivery.timeout.ms": 5000 };
const UNBATCHED = { "batch.size": 0 };
const send = (producer: Producer, value: string) => producer.send({ topic: "t", value });
const sendAll = (producer: Producer, values: Iterable<string>) =>
  Promise.all([...values].map((value) => send(producer, value)));
const numbers = (count: number) => Array.from({ length: count }, (_, index) => `${index}`);

async function loseFollowers(scene: Scene) {
  await scene.act("kill", 2);
  await scene.act("kill", 3);
  await scene.reach({ isr: [1] });
}

describe("config", () => {
  const conflicts = [{ acks: 1 }, { acks: 0 }, { retries: 0 }, { "max.in.flight.requests.per.connection": 6 }];

  test.each(conflicts)("%o turns idempotence off, or fails if it was asked for", (conflict) => {
    expect(resolveProducerConfig({})["enable.idempotence"]).toBe(true);
    expect(resolveProducerConfig(conflict)["enable.idempotence"]).toBe(false);
    expect(() => resolveProducerConfig({ ...conflict, "enable.idempotence": "TRUE" })).toThrow(/needs/);
  });

  test("the delivery time-out covers linger and one request", () => {
    expect(() => resolveProducerConfig({ "delivery.timeout.ms": 30_004, "linger.ms": 5 })).toThrow(/30005/);
    expect(resolveProducerConfig({ "request.timeout.ms": 200_000 })["delivery.timeout.ms"]).toBe(200_000);
  });

  test("a misspelt name gets the nearest one", () => {
    expect(() => resolveProducerConfig({ "linger.msec": 5 })).toThrow(/Did you mean "linger.ms"/);
  });
});

describe("partitioning", () => {
  // From Utils.murmur2 in kafka-clients 4.4.0, run on these keys. They cover each length of tail, and bytes above 127.
  test.each([
    ["", 275646681],
    ["k", -1567496736],
    ["id", -1152384481],
    ["key", -1079937367],
    ["user", 843406574],
    ["order-17", 1568318961],
    ["order-1234", 202518744],
    ["\u00e9", 186971271],
    ["\u65e5\u672c\u8a9e\u00ff", -1133618086],
  ])("the hash of %j is Java's", (key, hash) => {
    expect(murmur2(Buffer.from(key))).toBe(hash);
  });

  test(
    "keys go by their hash, and records without one spread batch by batch",
    story(async (scene) => {
      await scene.topic({}, [[1], [2], [3]]);
      const producer = scene.producer({ "batch.size": 500 });
      const keys = ["", ...numbers(20)];
      const keyed = await Promise.all(keys.map((key) => producer.send({ topic: "t", key, value: null })));
      expect(keyed.map(({ partition }) => partition)).toEqual(keys.map((key) => partitionForKey(key, 3)));

      const partitions = (await sendAll(producer, numbers(2000))).map(({ partition }) => partition);
      expect(new Set(partitions).size).toBe(3);
      expect(partitions.filter((one, index) => one !== partitions[index - 1]).length).toBeLessThan(60);
    }),
  );
});

describe("batching", () => {
  test(
    "records sent in one turn share a batch, and each learns its own offset",
    story(async (scene) => {
      await scene.topic();
      const results = await sendAll(scene.producer(), "abc");
      expect(results).toEqual([0, 1, 2].map((offset) => ({ topic: "t", partition: 0, offset })));
      expect(scene.count(Produce)).toBe(1);
    }),
  );

  test(
    "a batch lingers, unless it is flushed",
    story(async (scene) => {
      await scene.topic();
      const producer = scene.producer({ "linger.ms": 5000 });
      const first = send(producer, "a");
      await scene.sleep(4000);
      await Promise.all([first, send(producer, "b")]);
      expect(scene.batches()).toMatchObject([{ recordCount: 2 }]);

      const start = scene.now;
      await Promise.all([send(producer, "c"), producer.flush()]);
      expect(scene.now - start).toBeLessThan(100);
    }),
  );

  test(
    "a request stays within max.request.size, and no partition starves",
    story(async (scene) => {
      await scene.topic({}, [[1], [1], [1]]);
      const producer = scene.producer({ "max.request.size": 1000, acks: 1 });
      const order: number[] = [];
      const sends = numbers(30).map((_, index) =>
        producer.send({ topic: "t", partition: Math.floor(index / 10), value: "x".repeat(800) }),
      );
      await Promise.all(sends.map((result) => result.then(({ partition }) => order.push(partition))));
      expect(scene.count(Produce)).toBe(30);
      expect(order.slice(0, 6)).toEqual([0, 1, 2, 0, 1, 2]);
    }),
  );

  test(
    "an idle producer has no timer and sends nothing",
    story(async (scene) => {
      await scene.topic();
      await send(scene.producer(), "a");
      await scene.sleep(1000);
      const [timersBefore, requestsBefore] = [scene.timersSet, scene.requests.length];
      await scene.sleep(60_000);
      expect(scene.timersSet).toBe(timersBefore);
      expect(scene.requests).toHaveLength(requestsBefore);
      expect(scene.liveTimers.size).toBe(0);
    }),
  );

  test(
    "acks=0 succeeds without an offset, and close waits until the broker has read it",
    story(async (scene) => {
      await scene.topic();
      const producer = scene.producer({ acks: 0 });
      expect(await send(producer, "a")).toMatchObject({ offset: -1 });
      await producer.close();
      expect(await scene.cluster.replicas(1)).toMatchObject([{ leo: 1 }]);
      expect(scene.count(InitProducerId)).toBe(0);
    }),
  );

  test(
    "a full buffer makes sends wait in order, and fails them after max.block.ms",
    story(async (scene) => {
      await scene.topic();
      const producer = scene.producer({ "buffer.memory": 300, "max.block.ms": 2000 });
      await sendAll(producer, numbers(200));
      expect(await scene.log()).toEqual(numbers(200));

      await scene.act("drop-acks", 1);
      void send(producer, "x".repeat(150)).catch(() => {});
      const failure = await failureOf(send(producer, "y".repeat(150)));
      expect(failure).toMatchObject({ name: "BufferFullError", mayHaveBeenWritten: false });
    }),
  );
});

describe("idempotence", () => {
  test(
    "one batch is in flight until the first acknowledgement, and five after it",
    story(async (scene) => {
      await scene.topic();
      await scene.act("slow-disk", 2, 1000);
      const all = sendAll(scene.producer(UNBATCHED), numbers(10));
      await scene.sleep(800);
      expect(scene.sequences()).toEqual(["0:0"]);
      await scene.sleep(800);
      expect(scene.sequences()).toEqual(["0:0", "0:1", "0:2", "0:3", "0:4", "0:5"]);
      await all;
    }),
  );

  test.each([
    [true, "abc"],
    [false, "abcbc"],
  ])("a lost answer with idempotence %s leaves %s", (idempotent, log) =>
    story(async (scene) => {
      await scene.topic();
      const errors: unknown[] = [];
      const onAttemptError = (...error: unknown[]) => errors.push(error);
      const producer = scene.producer({ ...SHORT, ...UNBATCHED, "enable.idempotence": idempotent, onAttemptError });
      await send(producer, "a");
      await scene.act("drop-acks", 1);
      const results = sendAll(producer, "bc");
      await scene.until(() => errors.length > 0);
      await scene.act("heal");
      expect((await results).map(({ offset }) => offset)).toEqual(idempotent ? [1, 2] : [3, 4]);
      expect(errors).toEqual([
        ["REQUEST_TIMED_OUT", 1, "t"],
        ["REQUEST_TIMED_OUT", 1, "t"],
      ]);
      expect((await scene.log()).join("")).toBe(log);
    })(),
  );

  test(
    "retries keep their sequence, and go one at a time",
    story(async (scene) => {
      await scene.topic({ "min.insync.replicas": 2 });
      const producer = scene.producer(UNBATCHED);
      await send(producer, "a");
      await loseFollowers(scene);
      const results = sendAll(producer, "bcd");
      await scene.act("start", 2);
      await scene.sleep(1000);
      await results;
      expect(scene.sequences().join(" ")).toMatch(/^0:0 0:1 0:2 0:3 (0:1 )+0:2 0:3$/);
      expect(await scene.log()).toEqual(["a", "b", "c", "d"]);
    }),
  );

  test(
    "if the leader lacks acknowledged batches, the producer raises its epoch and the application hears nothing",
    story(async (scene) => {
      await scene.topic({ "unclean.leader.election.enable": true }, [[1, 2]]);
      const producer = scene.producer();
      await send(producer, "a");
      await scene.act("kill", 2);
      await send(producer, "lost");
      await scene.act("kill", 1);
      await scene.act("start", 2);
      expect(await send(producer, "b")).toMatchObject({ offset: 1 });
      expect(scene.sequences().slice(-2)).toEqual(["0:2", "1:0"]);
      expect(await scene.log()).toEqual(["a", "b"]);
    }),
  );

  test(
    "a batch refused for good raises the epoch, and those behind it go on in order",
    story(async (scene) => {
      await scene.topic({ "max.message.bytes": 200 });
      const producer = scene.producer(UNBATCHED);
      await send(producer, "a");
      const [failure] = await Promise.all([failureOf(send(producer, "x".repeat(300))), sendAll(producer, "bc")]);
      expect(failure).toMatchObject({ name: "RecordTooLargeError", mayHaveBeenWritten: false });
      expect(scene.sequences()).toEqual(["0:0", "0:1", "0:2", "0:3", "1:0", "1:1"]);
      expect(await scene.log()).toEqual(["a", "b", "c"]);
    }),
  );

  test(
    "after an expiry the epoch stays if a later batch shows that there is no gap",
    story(async (scene) => {
      await scene.topic();
      const producer = scene.producer({ "request.timeout.ms": 1000, "delivery.timeout.ms": 3000 });
      await send(producer, "a");
      await scene.act("drop-acks", 1);
      const expired = failureOf(send(producer, "b"));
      await scene.sleep(900);
      const later = send(producer, "c");
      expect(await expired).toMatchObject({ name: "DeliveryTimeoutError", mayHaveBeenWritten: true });
      await scene.act("heal");
      await Promise.all([later, send(producer, "d")]);
      expect(scene.sequences().slice(-2)).toEqual(["0:2", "0:3"]);
      expect(await scene.log()).toEqual(["a", "b", "c", "d"]);
    }),
  );

  test(
    "after an expiry that leaves a gap, the epoch rises",
    story(async (scene) => {
      await scene.topic({ "min.insync.replicas": 2 });
      const producer = scene.producer(SHORT);
      await send(producer, "a");
      await loseFollowers(scene);
      const failure = await failureOf(send(producer, "b"));
      expect(failure).toMatchObject({ name: "DeliveryTimeoutError", mayHaveBeenWritten: false });
      expect(failure.message).toContain("NOT_ENOUGH_REPLICAS");
      await scene.act("start", 2);
      await send(producer, "c");
      expect(scene.sequences().at(-1)).toBe("1:0");
    }),
  );

  test(
    "a quiet producer that the broker has forgotten carries on",
    story(
      async (scene) => {
        await scene.topic({ "retention.ms": 1000, "segment.ms": 1000 });
        const producer = scene.producer();
        await send(producer, "a");
        await scene.until(async () => (await scene.admin.listOffsets("t", "earliest"))[0]!.offset === 1);
        await scene.sleep(60_000);
        expect(await send(producer, "b")).toMatchObject({ offset: 1 });
      },
      { settings: { "producer.id.expiration.ms": "2000", "producer.id.expiration.check.interval.ms": "5000" } },
    ),
  );

  test.each([1, 2, 3, 4, 5, 6])(
    "through resets, delays and failovers, each record is there once and in order (seed %i)",
    (seed) =>
      story(
        async (scene) => {
          await scene.topic({ "min.insync.replicas": 2 });
          const producer = scene.producer({
            "batch.size": 100,
            "request.timeout.ms": 700,
            "delivery.timeout.ms": 600_000,
          });
          scene.world.network.turbulence = 0.05;
          const sends = [];
          for (const value of numbers(1500)) {
            const victim = 1 + Math.floor(sends.length / 500);
            sends.push(send(producer, value));
            if (sends.length % 10 === 0) await scene.sleep(50);
            if (sends.length % 30 === 0) scene.world.network.resetAny();
            if (sends.length % 500 === 100) await scene.act("kill", victim);
            if (sends.length % 500 === 300) await scene.act("start", victim);
          }
          expect((await Promise.all(sends)).map(({ offset }) => `${offset}`)).toEqual(numbers(1500));
          expect(await scene.log()).toEqual(numbers(1500));
        },
        { seed },
      )(),
  );
});

describe("whether a failed write may have happened", () => {
  test(
    "it has not if the leader refused it before the append",
    story(async (scene) => {
      await scene.topic({ "min.insync.replicas": 2 });
      await loseFollowers(scene);
      const failure = await failureOf(send(scene.producer({ retries: 2 }), "a"));
      expect(failure).toMatchObject({
        name: "NotEnoughReplicasError",
        code: "NOT_ENOUGH_REPLICAS",
        mayHaveBeenWritten: false,
      });
      expect(scene.count(Produce)).toBe(3);
    }),
  );

  test.each([
    [0, "NotEnoughReplicasAfterAppendError"],
    [1, "NotEnoughReplicasError"],
  ])("it may have if any attempt was appended, whatever error the last attempt got (%i retries)", (retries, name) =>
    story(async (scene) => {
      await scene.topic({ "min.insync.replicas": 2 });
      await scene.act("kill", 2);
      await scene.act("kill", 3);
      expect(await failureOf(send(scene.producer({ retries }), "a"))).toMatchObject({ name, mayHaveBeenWritten: true });
      expect(await scene.log()).toEqual(["a"]);
    })(),
  );

  test.each([
    ["RequestTimeoutError", () => {}],
    ["NetworkError", (scene: Scene) => scene.act("kill", 1)],
  ])("it may have after a %s", (name, then) =>
    story(async (scene) => {
      await scene.topic();
      await scene.act("drop-acks", 1);
      const failure = failureOf(send(scene.producer({ ...SHORT, retries: 0 }), "a"));
      await scene.reach({ hw: 1 });
      await then(scene);
      expect(await failure).toMatchObject({ name, mayHaveBeenWritten: true });
    })(),
  );

  test(
    "it has not if it was never sent, and such a send fails on time",
    story(async (scene) => {
      await scene.topic({}, [[1]]);
      await scene.act("kill", 1);
      await scene.reach({ leader: "none" });
      const start = scene.now;
      const failure = await failureOf(send(scene.producer(SHORT), "a"));
      expect(failure).toMatchObject({ name: "DeliveryTimeoutError", mayHaveBeenWritten: false });
      expect(failure.message).toContain("no leader");
      expect((scene.now - start) / 1000).toBeCloseTo(5, 1);
    }),
  );

  test(
    "a forced close tells each send whether it may have been written, and leaves no timer",
    story(async (scene) => {
      await scene.topic();
      await scene.act("drop-acks", 1);
      const producer = scene.producer(UNBATCHED);
      const failures = Promise.all(["a", "b"].map((value) => failureOf(send(producer, value))));
      await scene.reach({ hw: 1 });
      await producer.close({ force: true });
      expect(await failures).toMatchObject(
        [true, false].map((mayHaveBeenWritten) => ({ name: "ProducerClosedError", mayHaveBeenWritten })),
      );
      expect(await failureOf(send(producer, "c"))).toMatchObject({ name: "ProducerClosedError" });
      await scene.sleep(1);
      expect(scene.liveTimers.size).toBe(0);
    }),
  );
});

test(
  "a missing topic fails after max.block.ms, without holding up another",
  story(
    async (scene) => {
      await scene.topic();
      const producer = scene.producer({ "max.block.ms": 3000 });
      const missing = failureOf(producer.send({ topic: "nope", value: "a" }));
      const start = scene.now;
      await send(producer, "b");
      expect(scene.now - start).toBeLessThan(1000);
      expect(await missing).toMatchObject({ name: "UnknownTopicError", mayHaveBeenWritten: false });
      expect((await failureOf(producer.send({ topic: "t", partition: 4, value: "a" }))).message).toContain(
        "only partitions 0 to 0",
      );
    },
    { settings: { "auto.create.topics.enable": "false" } },
  ),
);

test(
  "a bad record is refused at once, and harms no other",
  story(async (scene) => {
    await scene.topic();
    const producer = scene.producer();
    const good = send(producer, "a");
    for (const [bad, message] of [
      [{ value: 5 }, /value must be/],
      [{ value: undefined }, /value must be/],
      [{ key: {} }, /key must be/],
      [{ headers: { a: "b" } }, /headers must be a list/],
      [{ partition: -1 }, /partition cannot be -1/],
      [{ timestamp: 1.5 }, /timestamp cannot be 1.5/],
      [{ topic: "../x" }, /not a legal topic name/],
      [{ value: "x".repeat(2 << 20) }, /max.request.size/],
    ] as const) {
      expect((await failureOf(producer.send({ topic: "t", value: "b", ...bad } as never))).message).toMatch(message);
    }
    await good;
    expect(await scene.log()).toEqual(["a"]);
  }),
);

test(
  "a paused bootstrap broker costs a second, not a request time-out",
  story(async (scene) => {
    await scene.topic({}, [[2]]);
    await scene.act("pause", 1);
    const start = scene.now;
    await send(scene.producer(), "a");
    expect(scene.now - start).toBeLessThan(2500);
  }),
);

test(
  "a topic that is made anew is found, though its leader epoch is lower",
  story(async (scene) => {
    await scene.topic();
    await scene.act("stop", 1);
    const producer = scene.producer();
    await send(producer, "old");
    await scene.admin.deleteTopic("t");
    await scene.topic({}, [[3]]);
    expect(await send(producer, "new")).toMatchObject({ offset: 0 });
  }),
);

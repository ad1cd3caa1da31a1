import { describe, expect, test } from "vitest";
import { buildBatch, Fetch, stampBatch } from "@tidemark/protocol";
import { storiesOn } from "../../../../test/support/stage.ts";
import { drain, failureOf, Scene } from "../../test/scene.ts";
import type { Consumer } from "./consumer.ts";
import { Cursor } from "./cursor.ts";
import type { Truncation } from "./errors.ts";
import { assignRanges } from "./range-assignor.ts";

const story = storiesOn(Scene);

const T0 = { topic: "t", partition: 0 };
const GROUP = { "group.id": "g", "session.timeout.ms": 6000, "heartbeat.interval.ms": 500 };
const UNCLEAN = { "unclean.leader.election.enable": true };
const partitionsOf = (consumer: Consumer) => consumer.positions()?.map(({ partition }) => partition);

/** Reads in the background until the consumer is closed. */
function follow(consumer: Consumer, values: string[] = []) {
  const done = (async () => {
    for await (const { value } of consumer) values.push(String(value));
  })();
  return { consumer, values, done };
}

describe("reading", () => {
  test(
    "a record comes back whole",
    story(async (scene) => {
      await scene.topic();
      await scene.producer().send({
        topic: "t",
        key: "k",
        value: null,
        timestamp: scene.env.clock.now() - 5,
        headers: [{ key: "h", value: "é" }],
      });
      const [record] = await scene.consumer().poll();
      expect(record).toMatchObject({ ...T0, offset: 0, leaderEpoch: 0, key: Buffer.from("k"), value: null });
      expect(record!.headers).toEqual([{ key: "h", value: Buffer.from("é") }]);
    }),
  );

  test(
    "leaving the loop early loses nothing, and a seek can land inside a batch",
    story(async (scene) => {
      await scene.topic();
      const producer = scene.producer();
      await Promise.all(["a", "b", "c", "d", "e"].map((value) => producer.send({ topic: "t", value })));
      const consumer = scene.consumer({ "max.poll.records": 2 });
      for await (const { offset } of consumer) if (offset === 1) break;
      expect(consumer.positions()).toEqual([{ ...T0, offset: 2 }]);
      expect(await consumer.poll()).toMatchObject([{ offset: 2 }, { offset: 3 }]);
      consumer.seek(T0, 1);
      expect(await drain(consumer)).toEqual(["b", "c", "d", "e"]);
    }),
  );

  test(
    "auto.offset.reset decides where to start, and what happens outside the log",
    story(async (scene) => {
      await scene.topic();
      await scene.write("ab");
      const latest = scene.consumer({ "auto.offset.reset": "latest" });
      expect(await drain(latest)).toEqual([]);
      await scene.write("c");
      expect(await drain(latest)).toEqual(["c"]);
      expect(await drain(scene.consumer({ partitions: [{ ...T0, offset: 99 }] }))).toEqual(["a", "b", "c"]);

      const strict = scene.consumer({ "auto.offset.reset": "none" });
      expect(await failureOf(strict.poll())).toMatchObject({ code: "NO_OFFSET" });
      strict.seek(T0, 99);
      expect(await failureOf(strict.poll())).toMatchObject({ code: "OFFSET_OUT_OF_RANGE" });
      strict.seek(T0, 2);
      expect(await drain(strict)).toEqual(["c"]);
    }),
  );

  test(
    "an idle consumer makes one fetch for each wait period, and a closed one has no timer",
    story(async (scene) => {
      await scene.topic();
      const { consumer, done } = follow(scene.consumer(GROUP));
      await scene.until(() => scene.count(Fetch) > 0);
      const before = scene.count(Fetch);
      await scene.sleep(50_000);
      expect(scene.count(Fetch) - before).toBeGreaterThan(95);
      expect(scene.count(Fetch) - before).toBeLessThanOrEqual(100);
      await consumer.close();
      await done;
      await scene.sleep(1);
      expect(scene.liveTimers.size).toBe(0);
    }),
  );

  test(
    "a quiet partition does not slow a busy one on the same broker",
    story(async (scene) => {
      await scene.topic({}, [[1], [1]]);
      await scene.write("x".repeat(50));
      const { values } = follow(scene.consumer({ "max.partition.fetch.bytes": 1 }));
      await scene.sleep(400);
      expect(values).toHaveLength(50);
    }),
  );

  test(
    "a consumer follows the leader, with no gap and no repeat",
    story(async (scene) => {
      await scene.topic();
      const { values } = follow(scene.consumer());
      await scene.write("ab");
      await scene.act("kill", 1);
      await scene.write("cd");
      await scene.act("stop", 2);
      await scene.write("ef");
      await scene.until(() => values.includes("f"));
      expect(values).toEqual(["a", "b", "c", "d", "e", "f"]);
    }),
  );

  test.each([{}, GROUP])("a consumer notices a topic that appears, and grows (%o)", (group) =>
    story(async (scene) => {
      const { values } = follow(
        scene.consumer({ ...group, "allow.auto.create.topics": false, "metadata.max.age.ms": 2000 }),
      );
      await scene.sleep(5000);
      await scene.topic();
      await scene.write("a");
      await scene.until(() => values.length === 1);
      await scene.admin.createPartitions("t", 2);
      await scene.write("b", {}, 1);
      await scene.until(() => values.length === 2);
      expect(values).toEqual(["a", "b"]);
    })(),
  );

  test("a damaged batch is reported with its offset, and is not passed over", () => {
    const cursor = new Cursor("t", 0);
    const batches = [0, 1].map(() => buildBatch([{ timestamp: 0, value: "abc" }]));
    stampBatch(batches[1]!, 1, 0);
    batches[1]![68]!++;
    cursor.seek(0);
    cursor.receive(Buffer.concat(batches));
    expect(cursor.take()).toMatchObject({ offset: 0 });
    expect(() => cursor.take()).toThrow(/offset 1 of t-0: its checksum is wrong. Seek to 2/);
    expect(cursor.position).toBe(1);
  });
});

describe("the loss of records that a consumer has read", () => {
  /** Broker 1 alone holds b and c. Broker 2 then leads, and writes `rewritten` in their place. */
  async function loseTail(scene: Scene, read: () => Promise<unknown>, rewritten: string) {
    await scene.topic(UNCLEAN, [[1, 2]]);
    await scene.write("a");
    await scene.act("stop", 2);
    await scene.write("bc");
    await read();
    await scene.act("kill", 1);
    await scene.act("start", 2);
    await scene.write(rewritten);
  }

  test.each(["x", "xy", "xyz"])("is an error, after which the consumer reads %s", (rewritten) =>
    story(async (scene) => {
      const consumer = scene.consumer();
      await loseTail(scene, async () => expect(await drain(consumer)).toEqual(["a", "b", "c"]), rewritten);
      const failure = await failureOf(consumer.poll());
      expect(failure).toMatchObject({ name: "LogTruncationError", truncation: { ...T0, position: 3, divergedAt: 1 } });
      expect(await drain(consumer)).toEqual(rewritten.split(""));
    })(),
  );

  test(
    "is found from a committed offset too",
    story(async (scene) => {
      const first = scene.consumer(GROUP);
      await loseTail(scene, () => drain(first).then(() => first.close()), "xyz");
      const truncations: Truncation[] = [];
      expect(await drain(scene.consumer({ ...GROUP, onTruncation: (one) => truncations.push(one) }))).toEqual([
        "x",
        "y",
        "z",
      ]);
      expect(truncations).toEqual([{ ...T0, position: 3, divergedAt: 1 }]);
    }),
  );

  test(
    "is found when the leader never had the epoch that was read, and its older one is longer",
    story(async (scene) => {
      const truncations: Truncation[] = [];
      const consumer = scene.consumer({ onTruncation: (one) => truncations.push(one) });
      await loseTail(scene, async () => {}, "x");
      expect(await drain(consumer)).toEqual(["a", "x"]);
      await scene.act("kill", 2);
      await scene.act("start", 1);
      expect(await drain(consumer)).toEqual(["b", "c"]);
      expect(truncations).toEqual([{ ...T0, position: 2, divergedAt: 1 }]);
    }),
  );
});

describe("a deposed leader that is cut off, and still answers clients", () => {
  /** Broker 1 stays in epoch 0 with "a", while the others go on to "abc". */
  async function depose(scene: Scene) {
    await scene.topic();
    await scene.write("a");
    await scene.act("isolate", 1);
    await scene.reach({ leader: 2 });
    await scene.write("bc", { "request.timeout.ms": 1000 });
  }

  test(
    "is not believed, even when no other broker answers",
    story(async (scene) => {
      await depose(scene);
      const consumer = scene.consumer({ "metadata.max.age.ms": 1000 });
      expect(await drain(consumer)).toEqual(["a", "b", "c"]);
      for (const broker of [2, 3]) await scene.act("kill", broker);
      expect(await drain(consumer)).toEqual([]);
      for (const broker of [2, 3]) await scene.act("start", broker);
      await scene.act("heal");
      await scene.write("d");
      expect(await drain(consumer)).toEqual(["d"]);
    }),
  );

  test(
    "is not believed over a committed offset of a later epoch",
    story(async (scene) => {
      await scene.admin.createTopic("__consumer_offsets", { assignment: [[2, 3]] });
      await depose(scene);
      const first = scene.consumer({ ...GROUP, "metadata.max.age.ms": 1000 });
      expect(await drain(first)).toEqual(["a", "b", "c"]);
      await first.close();
      await scene.write("d", { "request.timeout.ms": 1000 });
      expect(await drain(scene.consumer({ ...GROUP, "metadata.max.age.ms": 1000 }))).toEqual(["d"]);
    }),
  );
});

describe("groups", () => {
  test(
    "a committed offset of an epoch that no broker knows is reset",
    story(async (scene) => {
      await scene.topic();
      await scene.write("ab");
      const first = scene.consumer({ ...GROUP, "enable.auto.commit": false });
      await drain(first);
      await first.commit([{ ...T0, offset: 1, leaderEpoch: 7 }]);
      await first.close();
      expect(await drain(scene.consumer(GROUP))).toEqual(["a", "b"]);
    }),
  );

  test("the range assignor gives runs of each topic to its subscribers, and extras to the first", () => {
    const subscriptions = new Map([
      ["a", new Set(["t", "u"])],
      ["b", new Set(["t", "u"])],
      ["c", new Set(["t"])],
    ]);
    const assigned = [
      ...assignRanges(
        subscriptions,
        new Map([
          ["t", 7],
          ["u", 1],
        ]),
      ),
    ];
    expect(assigned.map(([member, all]) => `${member}:${all.map((one) => one.topic + one.partition).join()}`)).toEqual([
      "a:t0,t1,t2,u0",
      "b:t3,t4",
      "c:t5,t6",
    ]);
  });

  test(
    "members share the partitions, and hand them over without a repeat",
    story(async (scene) => {
      await scene.topic({}, [[1], [2]]);
      const first = follow(scene.consumer(GROUP));
      const writeBoth = (values: string) =>
        Promise.all([0, 1].map((partition) => scene.write(values[partition]!, {}, partition)));
      await writeBoth("ab");
      await scene.until(() => first.values.length === 2);
      const second = follow(scene.consumer(GROUP));
      await scene.until(
        () => partitionsOf(first.consumer)?.length === 1 && partitionsOf(second.consumer)?.length === 1,
      );
      await writeBoth("cd");
      await scene.until(() => first.values.length === 3 && second.values.length === 1);
      await first.consumer.close();
      const leftAt = scene.now;
      await writeBoth("ef");
      await scene.until(() => second.values.length === 3);
      expect(scene.now - leftAt).toBeLessThan(GROUP["session.timeout.ms"] / 2);
      expect([...first.values, ...second.values].sort()).toEqual(["a", "b", "c", "d", "e", "f"]);
    }),
  );

  test(
    "an automatic commit never covers a record that the application still has in hand",
    story(async (scene) => {
      await scene.topic();
      await scene.write("abc");
      const consumer = scene.consumer({ ...GROUP, "auto.commit.interval.ms": 100 });
      for await (const { offset } of consumer) {
        await scene.sleep(1000);
        expect((await scene.admin.groupOffsets("g"))[0]?.offset ?? 0).toBe(offset);
        if (offset === 1) break;
      }
      await consumer.close({ force: true });
      expect(await drain(scene.consumer(GROUP), 20_000)).toEqual(["b", "c"]);
    }),
  );

  test(
    "without automatic commits, only commit() moves the group, through a failover of the coordinator",
    story(async (scene) => {
      await scene.topic();
      await scene.write("abc");
      const consumer = scene.consumer({ ...GROUP, "enable.auto.commit": false });
      await drain(consumer);
      expect(await scene.admin.groupOffsets("g")).toEqual([]);
      await scene.act("kill", (await scene.cluster.metadata())!.partition("__consumer_offsets", 0)!.leader);
      await consumer.commit([{ ...T0, offset: 2 }]);
      await consumer.close();
      expect(await scene.admin.groupOffsets("g")).toEqual([{ ...T0, offset: 2 }]);
    }),
  );

  test(
    "a member that stops polling loses its partitions, cannot commit, and joins again later",
    story(async (scene) => {
      await scene.topic();
      await scene.write("a");
      const slow = scene.consumer({ ...GROUP, "max.poll.interval.ms": 8000 });
      expect(await slow.poll()).toHaveLength(1);
      const other = follow(scene.consumer({ ...GROUP, "max.poll.interval.ms": 60_000 }));
      await scene.until(() => other.values.length === 1);
      expect(await failureOf(slow.commit())).toMatchObject({ code: "REBALANCE_IN_PROGRESS" });
      await other.consumer.close();
      await scene.write("b");
      expect(await drain(slow)).toEqual(["b"]);
    }),
  );

  test(
    "with its own partitions, a consumer keeps offsets in the group without joining it",
    story(async (scene) => {
      await scene.topic();
      await scene.write("ab");
      const options = { "group.id": "g", partitions: [T0], "max.poll.records": 1 };
      const consumer = scene.consumer(options);
      await consumer.poll();
      await consumer.close();
      expect(await scene.admin.describeGroups(["g"])).toMatchObject([{ state: "Empty", members: [] }]);
      expect(await drain(scene.consumer(options))).toEqual(["b"]);
    }),
  );

  test(
    "a member that closes in the middle of a join does not hold up the others",
    story(async (scene) => {
      await scene.topic();
      await scene.write("a");
      const busy = scene.consumer(GROUP);
      await busy.poll();
      const joining = follow(scene.consumer({ "group.id": "g" }));
      const members = async () => (await scene.admin.describeGroups(["g"]))[0]!.members;
      await scene.until(async () => (await members()).length === 2);
      await joining.consumer.close();
      await joining.done;
      await scene.sleep(1000);
      expect(await members()).toHaveLength(1);
    }),
  );

  test(
    "a refusal by the coordinator reaches the application",
    story(async (scene) => {
      await scene.topic();
      const failure = await failureOf(scene.consumer({ ...GROUP, "session.timeout.ms": 1000 }).poll());
      expect(failure).toMatchObject({ code: "INVALID_SESSION_TIMEOUT" });
    }),
  );

  test.each([1, 2, 3, 4])("through crashes of members and brokers, no record is skipped (seed %i)", (seed) =>
    story(
      async (scene) => {
        await scene.topic({ "min.insync.replicas": 2 }, [
          [1, 2, 3],
          [2, 3, 1],
          [3, 1, 2],
        ]);
        const producer = scene.producer();
        const values: string[] = [];
        const join = () =>
          follow(scene.consumer({ ...GROUP, "auto.commit.interval.ms": 300, "request.timeout.ms": 3000 }), values);
        const members = [join(), join()];
        const sends = [];
        scene.world.network.turbulence = 0.02;
        for (let step = 0; step < 600; step++) {
          sends.push(producer.send({ topic: "t", key: `${step}`, value: `${step}` }));
          await scene.sleep(100);
          if (step % 10 === 0) scene.world.network.resetAny();
          if (step % 200 === 50) await scene.act("kill", 1 + Math.floor(step / 200));
          if (step % 200 === 120) await scene.act("start", 1 + Math.floor(step / 200));
          if (step % 130 !== 70) continue;
          await members.shift()!.consumer.close({ force: scene.world.dice.chance(0.5) });
          members.push(join());
        }
        await Promise.all(sends);
        await scene.until(() => new Set(values).size === 600);
        expect(values.length).toBeLessThan(900);
      },
      { seed },
    )(),
  );
});

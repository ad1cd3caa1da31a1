// What the live view shows, on simulated clusters. test/programs/browser has the page itself.
import { Consumer, Producer } from "@tidemark/client";
import { runAction } from "@tidemark/cluster";
import { LiveView } from "@tidemark/dashboard";
import { Signal, sleep } from "@tidemark/runtime";
import { expect, test } from "vitest";
import { Stage } from "../../support/stage.ts";

/** Runs `story` with a page open on partition 0 of a topic on brokers 1, 2 and 3. */
function watching(story, { config = {}, settings = {}, demo = {}, topic = "orders", partitions = 1, seed = 1 } = {}) {
  return Stage.play(
    async ({ cluster, admin }) => {
      const { env, bootstrapServers } = cluster;
      const view = new LiveView(cluster, demo);
      await admin.createTopic(topic, { assignment: Array(partitions).fill([1, 2, 3]), config });
      const pushed = new Signal(env.clock);
      let state;
      view.watch({}, (next) => {
        state = JSON.parse(JSON.stringify({ ...next, picture: next.frame.pictures[0] }));
        pushed.notify();
      });
      const until = async (condition) => {
        await pushed.wait();
        if (!(await pushed.until(() => condition(state), 30_000)))
          expect.fail(`${condition}: ${JSON.stringify(state)}`);
        return state;
      };
      const act = (name, ...args) => runAction(cluster, name, args);
      const produce = (value, acks = "all") => view.produce({ topic, partition: 0, acks, value });
      const flood = async (count, partition = 0) => {
        const producer = new Producer(env, { bootstrapServers });
        await Promise.all(Array.from({ length: count }, (_, n) => producer.send({ topic, partition, value: `v${n}` })));
      };
      await story({
        env,
        bootstrapServers,
        view,
        admin,
        until,
        act,
        produce,
        flood,
        wait: (ms) => sleep(env.clock, ms),
      });
    },
    { settings, seed },
  );
}

const cells = ({ records }) => records.map(({ value, epoch, state }) => `${value} e${epoch} ${state}`);

test("a follower that is cut off holds back the high watermark, and its time in the ISR runs down", () =>
  watching(async ({ until, act, produce }) => {
    await produce("a");
    await act("cut", 1, 3);
    await produce("b", "1");
    const { picture } = await until(({ picture }) => (picture.rows[2].msLeftInIsr ?? Infinity) < 2000);
    expect(picture.rows.map(cells)).toEqual([
      ["a e0 committed", "b e0 uncommitted"],
      ["a e0 committed", "b e0 uncommitted"],
      ["a e0 committed"],
    ]);
    expect(picture.rows.map((row) => row.holdsBackHighWatermark)).toEqual([false, false, true]);
    const later = await until(({ picture }) => picture.highWatermark === 2);
    expect(later.picture.rows[2]).toMatchObject({ set: "osr", holdsBackHighWatermark: false });
    expect(later.overview).toMatchObject({ troubled: 1, tiles: [{ situation: "underReplicated" }] });
  }));

test("two leaders both show; the loser's record is diverged, then truncated, and the past still has it", () =>
  watching(async ({ view, until, act, produce }) => {
    await produce("a");
    await act("isolate", 1);
    expect(await produce("doomed", "1")).toMatchObject({ outcome: "acked" });
    const split = await until(({ ledger }) => ledger.lost === 1);
    expect(split.picture.rows.map(({ role }) => role)).toEqual(["stale-leader", "leader", "follower"]);
    expect(cells(split.picture.rows[0])).toEqual(["a e0 committed", "doomed e0 diverged"]);
    expect(split.ledger.explanations).toMatchObject([
      { offset: 1, count: 1, values: ["doomed", "doomed"], why: expect.stringMatching(/^Broker 1 .*acks=1/) },
    ]);

    await act("heal");
    await until(({ picture }) => picture.isr.length === 3);
    await produce("b");
    const { picture, ledger } = await until(({ picture }) => picture.highWatermark === 2);
    expect(cells(picture.rows[0])).toEqual(["a e0 committed", "b e1 committed"]);
    expect(picture.rows[0].removals.map(cells)).toEqual([["doomed e0 truncated"]]);
    expect(ledger).toMatchObject({ sent: 3, acked: 3, lost: 1, duplicated: 0 });
    expect(view.pastAt(split.frame.time, {}).frame.pictures[0].rows.map(cells)).toEqual(split.picture.rows.map(cells));
  }));

test("a write that a stale leader takes after the election is blamed on that leader", () =>
  watching(
    async ({ view, until, act, wait }) => {
      await view.startTraffic();
      await wait(2500);
      view.pauseTraffic();
      await act("isolate", 1);
      await until(({ picture }) => picture.leader === 2);
      await view.startTraffic();
      const { ledger } = await until(({ ledger }) => ledger.lost === 3);
      const why = /^Broker 1 acknowledged the write in epoch 0.*Broker 2 had already been elected/;
      expect(ledger.explanations).toMatchObject([{ offset: 2, count: 3, why: expect.stringMatching(why) }]);
    },
    { topic: "demo", demo: { acks: "1" } },
  ));

test("records that were read and then lost in an unclean election are counted, and a clean failover loses none", () =>
  watching(
    async ({ until, act, produce, wait }) => {
      await produce("a");
      await act("stop", 1);
      await produce("b", "0");
      await wait(5000);
      expect((await until(() => true)).ledger).toMatchObject({ acked: 2, lost: 0 });
      await act("kill", 2);
      await act("kill", 3);
      await until(({ picture }) => picture.leader === null);
      expect(await produce("c")).toMatchObject({ outcome: "refused" });
      await act("start", 1);
      const { ledger } = await until(({ ledger }) => ledger.lost > 0);
      expect(ledger).toMatchObject({ sent: 3, acked: 2, refused: 1, lost: 1 });
      expect(ledger.explanations).toMatchObject([{ offset: 1, why: expect.stringContaining("unclean election") }]);
    },
    { config: { "unclean.leader.election.enable": true } },
  ));

test("a write whose answer vanishes is unknown yet written, and a retry without idempotence is a duplicate", () =>
  watching(
    async ({ view, until, act, produce, wait }) => {
      await act("drop-acks", 1);
      expect(await produce("a")).toMatchObject({ outcome: "unknown" });
      expect((await until(() => true)).ledger).toMatchObject({ unknown: 1, writtenUnacked: 1, lost: 0 });
      await view.startTraffic();
      await wait(1500);
      view.pauseTraffic();
      await act("heal");
      const { ledger } = await until(({ ledger }) => ledger.waiting === 0 && ledger.duplicated > 0);
      expect(ledger).toMatchObject({ sent: 2, acked: 1, duplicated: 1, lost: 0 });
    },
    { topic: "demo", demo: { "enable.idempotence": "false" } },
  ));

test("a write from the page that overtakes the demo's writes is not out of order, since it has its own producer", () =>
  watching(
    async ({ view, until, act, produce }) => {
      await act("stop", 3);
      await view.startTraffic();
      await until(({ ledger }) => ledger.waiting >= 2);
      await produce("past", "1");
      view.pauseTraffic();
      await act("start", 3);
      const { picture, ledger } = await until(({ ledger }) => ledger.waiting === 0 && ledger.unjudged === 0);
      expect(picture.rows[0].records.map(({ value }) => value).slice(0, 3)).toEqual(["past", "d0", "d1"]);
      expect(ledger).toMatchObject({ reordered: 0, explanations: [] });
    },
    { topic: "demo", config: { "min.insync.replicas": 3 } },
  ));

test("records that retention deletes, or that lie among many of other clients, are not lost", () =>
  watching(
    async ({ until, produce, flood, wait }) => {
      await produce("first");
      await flood(20_000);
      await produce("last", "0");
      await until(({ picture }) => picture.rows.every(({ logStartOffset }) => logStartOffset > 0));
      await wait(5000);
      expect((await until(() => true)).ledger).toMatchObject({ acked: 2, lost: 0 });
    },
    { config: { "segment.bytes": 50_000, "retention.bytes": 100_000 } },
  ));

test.each([1, 2, 3])("after random faults the running ledger agrees with a read of the log (seed %i)", (seed) =>
  watching(
    async ({ env, bootstrapServers, view, until, act, wait }) => {
      const pick = (choices) => choices[Math.floor(env.random() * choices.length)];
      await view.startTraffic();
      for (let turn = 0; turn < 25; turn++) {
        const name = pick([
          "kill",
          "power-off",
          "wipe-disk",
          "isolate",
          "drop-acks",
          "start",
          "start",
          "start",
          "heal",
        ]);
        await (name === "heal" ? act(name) : act(name, pick([1, 2, 3])));
        await wait(env.random() * 5000);
      }
      view.pauseTraffic();
      await act("heal");
      for (const broker of [1, 2, 3]) await act("start", broker);
      await until(({ picture, ledger }) => picture.isr.length === 3 && ledger.waiting === 0);
      await wait(5000);

      const { ledger, picture } = await until(() => true);
      const consumer = new Consumer(env, { bootstrapServers, topics: ["demo"], "auto.offset.reset": "earliest" });
      const values = [];
      while (values.length < picture.highWatermark)
        values.push(...(await consumer.poll()).map(({ value }) => String(value)));
      expect(new Set(values).size).toBe(ledger.acked - ledger.lost + ledger.writtenUnacked);
      expect(values.length - new Set(values).size).toBe(ledger.duplicated);
    },
    {
      seed,
      topic: "demo",
      demo: { acks: ["0", "1", "all"][seed % 3] },
      config: {
        "unclean.leader.election.enable": true,
        "replica.truncation.policy": seed % 2 ? "leader-epoch" : "leader-leo",
      },
    },
  ),
);

test("a topic that is reassigned, deleted and made again is shown as it is now", () =>
  watching(async ({ admin, until, produce }) => {
    await produce("old");
    await admin.reassign([{ topic: "orders", partition: 0, replicas: [2, 3] }]);
    await until(({ picture }) => picture.rows.length === 2);
    await admin.deleteTopic("orders");
    await until(({ picture }) => picture === undefined);
    await admin.createTopic("orders", { assignment: [[1]] });
    await produce("new");
    const { picture, ledger } = await until(({ picture }) => picture.highWatermark === 1);
    expect(picture.rows.map(cells)).toEqual([["new e0 committed"]]);
    expect(ledger).toMatchObject({ acked: 2, lost: 0 });
  }));

test.each(["isolate", "kill"])(
  "after %s, a broker's replica of a deleted topic is not shown as the new topic's",
  (action) =>
    watching(async ({ view, admin, until, act, produce }) => {
      await produce("old");
      await act("stop", 2);
      await act("start", 2);
      const before = await until(({ picture }) => picture.isr.length === 3 && picture.rows[2].leo === 1);
      await act(action, 3);
      await admin.deleteTopic("orders");
      await admin.createTopic("orders", { assignment: [[2, 3]] });
      const { picture } = await until(({ picture }) => picture?.rows.length === 2);
      expect(picture).toMatchObject({ leader: 2, rows: [{ leo: 0 }, { leo: 0, records: [] }] });
      await produce("new");
      expect(view.pastAt(before.frame.time, {}).frame.pictures[0].rows.map(cells)).toEqual(
        Array(3).fill(["old e0 committed"]),
      );
    }),
);

test("with the controller and every broker dead the logs still show, and so does what a power cut takes", () =>
  watching(async ({ view, until, act, produce }) => {
    await produce("a");
    await until(({ picture }) => picture.rows.every(({ leo }) => leo === 1));
    for (const node of ["controller", 1, 2, 3]) await act("kill", node);
    await until(({ picture }) => picture.rows.every(({ state }) => state === "down"));
    await act("power-off", 3);
    const { picture } = await until(({ picture }) => picture.rows[2].leo === 0);
    expect(picture.rows.map(cells)).toEqual([["a e0 committed"], ["a e0 committed"], []]);
    expect(picture.rows[2].removals).toMatchObject([{ cause: "disk", from: 0, to: 1, records: [{ value: "a" }] }]);
    await expect(view.configure("orders", "min.insync.replicas", "2")).rejects.toThrow("Only the controller");
  }));

test("a replica that is eligible to lead is labelled so", () =>
  watching(
    async ({ until, act }) => {
      await act("stop", 3);
      await act("stop", 2);
      const { picture } = await until(({ picture }) => picture.isr.length === 1);
      expect(picture.rows.map(({ set }) => set)).toEqual(["isr", "elr", "osr"]);
    },
    { config: { "min.insync.replicas": 2 }, settings: { "eligible.leader.replicas.enable": "true" } },
  ));

test("what was committed stays so while the only broker that knew it has lost its log", () =>
  watching(async ({ until, act, produce }) => {
    await produce("a");
    await act("stop", 3);
    await act("stop", 2);
    await until(({ picture }) => picture.highWatermark === 1);
    await act("power-off", 1);
    const { picture } = await until(({ picture }) => picture.leader === null);
    expect(picture.rows.map(cells)).toEqual([[], ["a e0 committed"], ["a e0 committed"]]);
  }));

test("a long log is folded around each replica's end, and the past of a partition that nobody watched is kept", () =>
  watching(
    async ({ view, until, act, flood }) => {
      await flood(1000, 99);
      await act("stop", 3);
      await flood(30_000, 99);
      const { frame, overview } = await until(({ records }) => records === 31_000);
      expect(overview).toMatchObject({ partitions: 100, troubled: 100 });
      await act("start", 3);
      await until(({ overview }) => overview.troubled === 0);

      const [past] = view.pastAt(frame.time, { partition: "orders-99" }).frame.pictures;
      expect(past.columns).toHaveLength(16);
      expect(past.rows.map(({ records }) => records.at(-1).value)).toEqual(["v29999", "v29999", "v999"]);
      const [browsed] = view.pastAt(frame.time, { partition: "orders-99", around: 500 }).frame.pictures;
      expect(browsed.rows[0].records).toContainEqual(expect.objectContaining({ offset: 500, value: "v500" }));
    },
    { partitions: 100 },
  ));

test("a group's lag is what lies between its commit and the high watermark", () =>
  watching(async ({ env, bootstrapServers, until, flood }) => {
    await flood(5);
    const options = { bootstrapServers, topics: ["orders"], "group.id": "billing", "auto.offset.reset": "earliest" };
    const consumer = new Consumer(env, options);
    for (let read = 0; read < 5;) read += (await consumer.poll()).length;
    await consumer.commit();
    await consumer.close();
    await flood(7);
    const { groups } = await until(({ groups, picture }) => groups.length > 0 && picture.highWatermark === 12);
    expect(groups).toEqual([{ group: "billing", protocol: "classic", topic: "orders", lag: 7 }]);
  }));

test("what compaction has removed is a gap in the picture", () =>
  watching(
    async ({ env, bootstrapServers, until, wait }) => {
      const producer = new Producer(env, { bootstrapServers });
      for (const value of "abc") await producer.send({ topic: "orders", key: "k", value }).then(() => wait(10));
      await until(({ picture }) => picture.rows.every(({ records }) => records.length === 3));
      const { picture } = await until(({ picture }) => picture.rows.every(({ records }) => records.length < 3));
      expect(picture.rows.map(cells)).toEqual(Array(3).fill(["b e0 committed", "c e0 committed"]));
    },
    { config: { "cleanup.policy": "compact", "segment.ms": 1 } },
  ));

test("a partition without a commit counts in a group's lag", () =>
  watching(
    async ({ env, bootstrapServers, until, flood }) => {
      await Promise.all([flood(7, 0), flood(50, 1)]);
      const partitions = [{ topic: "orders", partition: 0 }];
      const consumer = new Consumer(env, { bootstrapServers, "group.id": "billing", partitions });
      await consumer.commit([{ ...partitions[0], offset: 0 }]);
      const { groups } = await until(({ groups }) => groups.length > 0);
      expect(groups).toEqual([{ group: "billing", protocol: "classic", topic: "orders", lag: 57 }]);
    },
    { partitions: 2 },
  ));

test("a partition is not called offline while its fenced leader serves, nor healthy while its leader is dead", () =>
  watching(async ({ until, act, produce }) => {
    await act("isolate", "controller");
    const { overview } = await until(({ picture }) => picture.leader === null);
    expect(overview.tiles).toMatchObject([{ situation: "unconfirmed" }]);
    expect(await produce("a")).toMatchObject({ outcome: "acked" });
    const { picture } = await until(({ picture }) => picture.highWatermark === 1);
    expect(picture.rows.map(cells)).toEqual(Array(3).fill(["a e0 committed"]));
    await act("heal");
    await until(({ overview }) => overview.troubled === 0);
    await act("kill", "controller");
    for (const broker of [1, 2, 3]) await act("kill", broker);
    expect((await until(() => true)).overview.tiles).toMatchObject([{ situation: "leaderAway" }]);
  }));

test("separate losses keep their own causes through later elections and retention", () =>
  watching(
    async ({ until, act, produce, flood }) => {
      const loseOne = async (leader, lost) => {
        await act("isolate", leader);
        await produce("doomed", "0");
        await until(({ ledger }) => ledger.lost === lost);
        await act("heal");
        return (await until(({ picture }) => picture.isr.length === 3)).ledger.explanations;
      };
      const [first] = await loseOne(1, 1);
      const both = await loseOne(2, 2);
      expect(both).toEqual([expect.objectContaining({ count: 1, why: expect.stringMatching(/^Broker 2 /) }), first]);
      await flood(5000);
      const { ledger } = await until(({ picture }) => picture.rows.every(({ logStartOffset }) => logStartOffset > 0));
      expect(ledger).toMatchObject({ lost: 2, expired: 0, explanations: both });
    },
    { config: { "segment.bytes": 20_000, "retention.bytes": 20_000 } },
  ));

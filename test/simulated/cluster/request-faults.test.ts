// What hold, release and fail do to clients' requests, in the simulator and then on real processes.
import { expect, test } from "vitest";
import { startCluster } from "@tidemark/cli";
import { Consumer, Producer } from "@tidemark/client";
import { CLIENT_REQUESTS, Observer, runAction } from "@tidemark/cluster";
import { parseDrill, runDrill } from "@tidemark/drills";
import { buildBatch, encodeResponse, ErrorCode, Heartbeat, Metadata, Produce } from "@tidemark/protocol";
import { sleep } from "@tidemark/runtime";
import { simulate } from "@tidemark/simulator";
import { Stage, storiesOn } from "../../support/stage.ts";

const run = (text) => simulate(1, (world) => runDrill(world.startCluster, parseDrill(text, "test")));
const count = (report, kind) => report.timeline.filter((entry) => entry.kind === kind).length;

/** One broker with topic t. The helpers are arrow functions, so that a story can destructure them. */
class OneBrokerStage extends Stage {
  static brokers = 1;
  env = this.world.env;
  bootstrapServers = this.cluster.bootstrapServers;
  observer = new Observer(this.cluster);

  /** Also gives the action time to take effect. */
  act = (name, ...args) => runAction(this.cluster, name, args).then(() => this.sleep(100));
  leo = () => this.observer.files(1, { topic: "t", partition: 0 }).leo();
  open = () => this.connect(1);

  async setUp() {
    await this.admin.createTopic("t", { partitions: 1 });
    await this.observer.refresh();
  }
}

const story = storiesOn(OneBrokerStage);

test.for([
  ["release", 2],
  ["heal", 0],
])("after its sender has died, %s leaves %i of two held writes in the log", ([action, written]) =>
  story(async ({ env, bootstrapServers, act, leo }) => {
    const producer = new Producer(env, { bootstrapServers, acks: "1" });
    await act("hold", { request: "Produce" });
    for (const value of ["a", "b"]) {
      producer.send({ topic: "t", value }).catch(() => {});
      await sleep(env.clock, 100);
    }
    await producer.close({ force: true });
    await sleep(env.clock, 100);
    expect(leo()).toBe(0);
    await act(action);
    expect(leo()).toBe(written);
  })(),
);

test(
  "a write that fails as carriedOut is in the log, though its producer hears of the error",
  story(async ({ env, bootstrapServers, act, leo }) => {
    const producer = new Producer(env, { bootstrapServers, acks: "1", retries: 0 });
    await act("fail", { request: "Produce", error: "REQUEST_TIMED_OUT", carriedOut: true });
    await expect(producer.send({ topic: "t", value: "a" })).rejects.toMatchObject({ code: "REQUEST_TIMED_OUT" });
    expect(leo()).toBe(1);
  }),
);

test(
  "a fault on one topic finds it in a request that gives only its id, and is answered by that id",
  story(async ({ act, open, leo }) => {
    const connection = await open();
    const [{ id }] = (await connection.request(Metadata, { topics: [{ name: "t" }] }, 1000)).topics;
    const topics = [{ id, partitions: [{ index: 0, records: buildBatch([{ timestamp: 0, value: "a" }]) }] }];
    const write = async () =>
      (await connection.request(Produce, { acks: 1, timeoutMs: 1000, topics }, 1000, 13)).topics;
    await act("fail", { request: "Produce", topic: "t", error: "INVALID_RECORD", times: 1 });
    expect(await write()).toMatchObject([{ id, partitions: [{ errorCode: ErrorCode.INVALID_RECORD }] }]);
    expect(await write()).toMatchObject([{ id, partitions: [{ errorCode: 0 }] }]);
    expect(leo()).toBe(1);
  }),
);

test(
  "a fault with after: 2 lets two requests pass before it acts",
  story(async ({ env, bootstrapServers, act }) => {
    const producer = new Producer(env, { bootstrapServers, acks: "1" });
    await act("fail", { request: "Produce", error: "INVALID_RECORD", times: 1, after: 2 });
    const outcomes = [];
    for (const value of "abcd") outcomes.push(await producer.send({ topic: "t", value }).then(Boolean, () => false));
    expect(outcomes).toEqual([true, true, false, true]);
  }),
);

test(
  "a fault with containing touches only the writes that hold its text",
  story(async ({ env, bootstrapServers, act }) => {
    const producer = new Producer(env, { bootstrapServers, acks: "1", "compression.type": "gzip" });
    await act("fail", { request: "Produce", error: "INVALID_RECORD", containing: "Poison" });
    await expect(producer.send({ topic: "t", value: "a POISON pill" })).rejects.toMatchObject({
      code: "INVALID_RECORD",
    });
    expect(await producer.send({ topic: "t", value: "a pill" })).toMatchObject({ offset: 0 });
  }),
);

test(
  "with onePartition, the other partitions of a write are stored and acknowledged",
  story(async ({ admin, act, leo, open }) => {
    await admin.createPartitions("t", 2);
    await act("fail", { request: "Produce", error: "INVALID_RECORD", onePartition: true });
    const partitions = [1, 0].map((index) => ({ index, records: buildBatch([{ value: "a", timestamp: 0 }]) }));
    const request = { acks: 1, timeoutMs: 1000, topics: [{ name: "t", partitions }] };
    const { topics } = await (await open()).request(Produce, request, 1000);
    expect(topics[0].partitions).toMatchObject([
      { index: 1, errorCode: ErrorCode.INVALID_RECORD },
      { index: 0, errorCode: ErrorCode.NONE, baseOffset: 0 },
    ]);
    expect(leo()).toBe(1);
  }),
);

test(
  "a commit that is released after its sender's death takes effect",
  story(async ({ env, bootstrapServers, admin, act }) => {
    const partitions = [{ topic: "t", partition: 0 }];
    const consumer = new Consumer(env, { bootstrapServers, partitions, "group.id": "g" });
    await consumer.commit([{ ...partitions[0], offset: 1 }]);
    await act("hold", "offsetcommit");
    consumer.commit([{ ...partitions[0], offset: 7 }]).catch(() => {});
    await sleep(env.clock, 100);
    await consumer.close({ force: true });
    expect(await admin.groupOffsets("g")).toMatchObject([{ offset: 1 }]);
    await act("release");
    expect(await admin.groupOffsets("g")).toMatchObject([{ offset: 7 }]);
  }),
);

test(
  "a held request keeps back those behind it, and other connections go on",
  story(async ({ act, open }) => {
    const [blocked, free] = [await open(), await open()];
    const answered = [];
    await act("hold", { request: "Heartbeat" });
    const beat = { groupId: "g", generationId: 1, memberId: "m" };
    void blocked.request(Heartbeat, beat, 9000).then(() => answered.push("held"));
    void blocked.request(Metadata, { topics: [] }, 9000).then(() => answered.push("behind"));
    await free.request(Metadata, { topics: [] }, 9000).then(() => answered.push("other"));
    await act("release");
    expect(answered).toEqual(["other", "held", "behind"]);
  }),
);

test(
  "a failed request is answered in its turn",
  story(async ({ act, open }) => {
    const connection = await open();
    await act("fail", { request: "Produce", error: "NOT_ENOUGH_REPLICAS" });
    const write = { acks: 1, timeoutMs: 1, topics: [{ name: "t", partitions: [{ index: 0, records: [] }] }] };
    const [before, failed, after] = await Promise.all([
      connection.request(Metadata, { topics: [{ name: "t" }] }, 9000),
      connection.request(Produce, write, 9000),
      connection.request(Metadata, { topics: [{ name: "t" }] }, 9000),
    ]);
    expect(failed.topics[0].partitions[0].errorCode).toBe(ErrorCode.NOT_ENOUGH_REPLICAS);
    expect(after).toEqual(before);
  }),
);

test.for([...CLIENT_REQUESTS])("the refusal of %s can be written in each of its versions", ([, kind]) => {
  const { api } = kind;
  const topics = [
    { name: "t", partitions: ["OffsetFetch", "AddPartitionsToTxn"].includes(api.name) ? [0] : [{ index: 0 }] },
  ];
  const request = { topics, groups: [{ groupId: "g", topics }], keys: ["g"], memberId: "" };
  for (let version = api.minVersion; version <= api.maxVersion; version++) {
    const answer = Buffer.concat(encodeResponse(api, { version, correlationId: 1 }, kind.refuse(request, 0x7a7b)));
    expect(answer.includes("\x7a\x7b"), `v${version}`).toBe(true);
  }
});

test("a fault's times are counted over all brokers, and a failed write is not carried out", async () => {
  const report = await run(`
    topic: { partitions: 3 }
    producer: { retries: 0 }
    steps:
      - produce: 3
      - fail: { request: Produce, error: NOT_ENOUGH_REPLICAS, times: 2 }
      - produce: { count: 3, await: false }
      - until: { pending: 0 }
      - produce: 3`);
  expect(report).toMatchObject({ passed: true, ledger: { acked: 7, refused: 2, writtenUnacked: 0, lost: 0 } });
});

test("topic and broker narrow a fault, and neither replication nor the ledger's reader is held", async () => {
  const report = await run(`
    topic: { partitions: 2 }
    steps:
      - hold: Fetch
      - hold: { request: Produce, topic: drill, broker: 2 }
      - produce: { count: 2, await: false }
      - until: { held: 1, acked: 1, read: 1, pending: 1 }
      - release
      - until: { pending: 0 }`);
  expect(report).toMatchObject({ passed: true, ledger: { acked: 2, errors: {} } });
  expect(count(report, "request-held")).toBe(1);
});

test.for([
  ["hold: Prodce", 'Unknown request "Prodce". Did you mean "Produce"?'],
  ["hold", "Name a request."],
  ["hold: { request: Heartbeat, topic: drill }", "Heartbeat names no topic."],
  ["hold: { request: Produce, times: 0 }", "times cannot be 0."],
  ["hold: { request: Produce, broker: 9 }", '"9" is not a broker'],
  ["fail: Produce", "fail needs an error"],
  ["fail: { request: Produce, error: NONE }", 'Unknown error "NONE".'],
])("%s is refused", ([step, message]) => {
  expect(() => parseDrill(`steps:\n  - ${step}`, "x")).toThrow(`x:2: ${message}`);
});

test("real processes hold, release and fail requests", async () => {
  await using cluster = await startCluster({ brokers: 1 });
  await cluster.createTopic("t");
  const producer = cluster.producer({ retries: 0 });
  await cluster.fail({ request: "Produce", error: "NOT_ENOUGH_REPLICAS", times: 1 });
  await expect(producer.send({ topic: "t", value: "a" })).rejects.toThrow("NOT_ENOUGH_REPLICAS");
  await cluster.hold({ request: "Produce" });
  const held = new Promise((resolve) => cluster.onEvent(({ kind }) => kind === "request-held" && resolve(kind)));
  const sent = producer.send({ topic: "t", value: "b" });
  expect(await Promise.race([held, sent])).toBe("request-held");
  await cluster.release();
  expect(await sent).toMatchObject({ offset: 0 });
  expect(cluster.status().faults.requests).toEqual([]);
});

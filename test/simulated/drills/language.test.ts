// Several topics, producers and kinds of member, and the steps that go with them, in the simulator.
import { expect, test } from "vitest";
import { recordDrills } from "@tidemark/dashboard";
import { findRemedies, formatDrill, parseDrill, runDrill, withSettings } from "@tidemark/drills";
import { replayer, simulate } from "@tidemark/simulator";

const run = (text, options = {}) =>
  simulate(1, (world) => runDrill(world.startCluster, parseDrill(text, "test"), options));

const TWO_TOPICS = `
  topics:
    orders: { replicas: [2, 3], key: "k-{id}", value: '{"order":"{id}"}' }
    audit: { replicas: [1, 2] }
  producers: { careful: { acks: all }, hasty: { acks: 1 } }
  steps:
    - produce: 2
    - produce: { topic: audit, count: 1 }
    - cut: [1, 2]
    - produce: { topic: audit, producer: hasty, count: 2 }
    - expect: { acked: 5, lost: 0 }
    - kill: 1
    - until: { topic: audit, leader: 2 }
    - expect: { lost: 2 }`;

test("each topic has its ledger, and a loss names its topic and its producer's acks", async () => {
  const report = await run(TWO_TOPICS);
  expect(report).toMatchObject({
    passed: true,
    ledger: { acked: 5, lost: 2 },
    topics: { orders: { acked: 2, lost: 0 }, audit: { acked: 3, lost: 2 } },
    lostRuns: [{ topic: "audit", count: 2, cause: { kind: "unreplicated", acks: "1" } }],
    expectations: [{ step: 5 }, { step: 5 }, { step: 8, met: true }],
  });
  expect(JSON.stringify(report.logs[0])).toMatch(/order.{5}tm[a-z0-9]+/);
});

test("settings and remedies reach every topic and producer", async () => {
  const drill = parseDrill(TWO_TOPICS, "test");
  const changed = withSettings(drill, { acks: "0", "min.insync.replicas": 2 });
  expect(parseDrill(formatDrill(changed), "test")).toMatchObject({
    topics: { orders: { config: { "min.insync.replicas": "2" } }, audit: { config: { "min.insync.replicas": "2" } } },
    producers: { careful: { acks: "0" }, hasty: { acks: "0" } },
  });
  const { remedies } = await findRemedies(drill, await run(TWO_TOPICS), { replay: replayer() });
  expect(remedies.map(({ set }) => set)).toEqual([{ acks: "all" }]);
});

test("a recording shows every topic, and each round of a repeat", async () => {
  const drill = parseDrill(
    "{ topics: { a: { partitions: 4 }, b: }, steps: [repeat: { times: 3, steps: [produce: 1] }] }",
    "x",
  );
  const [{ story, report }] = await simulate(1, (world) => recordDrills(world.startCluster, [drill], { ranOn: "" }));
  expect(report.ledger.acked).toBe(3);
  expect(story.steps).toHaveLength(5);
  expect(story.stepEnds).toHaveLength(5);
  expect(story.frames.at(-1).pictures.map(({ topic }) => topic)).toEqual(["a", "b", "a"]);
});

test("a recording tells its steps as sentences, numbers them as the file does, and marks an unmet expect", async () => {
  const drill = parseDrill(
    `
    racks: { east: [1, 2], west: [3] }
    steps:
      - repeat: { times: 2, steps: [produce: 1] }
      - expect: { acked: { min: 1 }, lost: 0, errors: { NOT_ENOUGH_REPLICAS: { max: 2 } } }
      - expect: { duplicated: 1 }
      - cut: [east, west]`,
    "x",
  );
  const [{ story }] = await simulate(1, (world) => recordDrills(world.startCluster, [drill], { ranOn: "" }));
  expect(story.steps.slice(1, -1).map(({ number, text, hasFailed }) => [number, text, hasFailed])).toEqual([
    [1, "produce 1 record", false],
    [1, "produce 1 record", false],
    [
      2,
      "expect at least 1 record to be acknowledged, and no records to be lost, and at most 2 attempts to end in NOT_ENOUGH_REPLICAS",
      false,
    ],
    [3, "expect 1 record to be duplicated", true],
    [4, "the link between rack east and rack west is cut", false],
  ]);
  expect(story.ending.problems).toEqual(["Expected duplicated to be 1 at step 3, and it was 0."]);
});

test("one producer's record may overtake another's", async () => {
  const report = await run(`
    producers: { a: , b: }
    steps:
      - hold: { request: Produce, from: a }
      - produce: { producer: a, count: 1, await: false }
      - until: { held: 1 }
      - produce: { producer: b, count: 1 }
      - release`);
  expect(report).toMatchObject({ passed: true, ledger: { acked: 2, reordered: 0 } });
});

test("records are followed by their tokens, whichever part of them a step replaces", async () => {
  const report = await run(`
    topic: { key: "{id}", value: same }
    steps: [produce: 2, produce: { count: 1, key: k }, produce: { count: 1, key: k, tombstone: true }]`);
  expect(report).toMatchObject({ passed: true, ledger: { acked: 4, lost: 0 } });
});

test("an expect step fails where it is wrong or cannot be known, and the drill goes on", async () => {
  const report = await run(`
    topic: { replicas: [1] }
    steps: [produce: 1, expect: { acked: 2 }, kill: 1, until: { leader: none }, expect: { lost: 0 }]`);
  expect(report).toMatchObject({ passed: false, problems: [], ledger: { lost: 0 } });
  expect(report.expectations).toMatchObject([
    { step: 2, actual: 1, met: false },
    { step: 5, actual: null, met: false },
  ]);
});

test("an expect step under traffic takes no write in flight for a lost one", async () => {
  const report = await run(`
    steps:
      - traffic: { perSecond: 500 }
      - repeat: { times: 5, steps: [wait: 30, expect: { lost: 0 }] }`);
  expect(report).toMatchObject({ passed: true, expectations: { length: 5 } });
});

test("lag and committed follow the group's commits, and an optional until is passed over", async () => {
  const report = await run(`
    topic: { partitions: 2 }
    steps:
      - produce: 5
      - join: a
      - until: { consumed: 5, lag: 5 }
      - until: { committed: 1, optional: true }
      - commit: a
      - until: { lag: 0, committed: 5 }
      - until: { partition: all, committed: 3, optional: true }`);
  expect(report.passed).toBe(true);
  expect(report.passedOver).toMatchObject([
    { step: 4 },
    { step: 7, saw: "the group has committed 2 records of drill-1" },
  ]);
});

test("a member that is too slow for max.poll.interval.ms loses its place, and its batch is read twice", async () => {
  const report = await run(`
    consumer: { enable.auto.commit: true, auto.commit.interval.ms: 100 }
    steps:
      - produce: 4
      - join: { member: slow, msPerRecord: 1000, config: { max.poll.interval.ms: 1500 } }
      - until: { consumed: 1 }
      - join: quick
      - until: { consumed: 8, lag: 0 }`);
  expect(report).toMatchObject({ passed: true, ledger: { readTwice: 4, skipped: 0 } });
});

test("a paused member reads nothing until it is resumed", async () => {
  const report = await run(`
    steps:
      - join: a
      - pause: a
      - produce: 2
      - until: { consumed: 1, optional: true }
      - resume: a
      - until: { consumed: 2 }`);
  expect(report).toMatchObject({ passed: true, passedOver: [{ step: 4 }] });
});

test("a group that starts at the latest offset skips what a new partition got before it noticed", async () => {
  const report = await run(`
    consumer: { auto.offset.reset: latest, metadata.max.age.ms: 3000 }
    steps:
      - join: a
      - until: { members: 1 }
      - wait: 500
      - add-partitions: 1
      - produce: 4
      - until: { partition: 1, hw: 2 }`);
  expect(report).toMatchObject({ passed: true, ledger: { acked: 4, lost: 0, skipped: 2 } });
});

test.for([
  ["topic: {}\ntopics: { a: }\nsteps: [heal]", "2: Give topic or topics, not both."],
  ["topics: {}\nsteps: [heal]", "1: Name 1 to 50 topics."],
  ["topics:\n  a:\n    value: x\nsteps: [heal]", "3: Put {id} or {uuid} into the value, the key or a header."],
  [
    "topics: { orders: }\nsteps:\n  - produce: { count: 1, topic: order }",
    '3: Unknown topic "order". Did you mean "orders"?',
  ],
  ["producers: { fast: }\nsteps:\n  - traffic: { producer: fats }", '3: Unknown producer "fats".'],
  [
    "producers:\n  a: { acks: 1, enable.idempotence: true }\nsteps: [heal]",
    "2: enable.idempotence=true needs acks=all.",
  ],
  ["consumer: { group.id: g }\nsteps: [heal]", "1: The drill names its groups."],
  ["steps:\n  - repeat:\n      times: 2\n      steps:\n        - join: a", "5: Member a is already in the group"],
  [
    "steps: [repeat: { times: 9999, steps: [repeat: { times: 9999, steps: [heal] }] }]",
    "1: A drill runs at most 10000 steps.",
  ],
  ["steps: [add-partitions: 1, until: { partition: 2, hw: 0 }]", "1: There is no partition 2."],
  ["steps: [until: { optional: true }]", "1: until needs a condition"],
  ["steps: [pause: a]", '1: Unknown node "a".'],
])("%j is refused", ([text, message]) => {
  expect(() => parseDrill(text, "x")).toThrow(`x:${message}`);
});

test("uncopied counts the records that only a leader has", async () => {
  const report = await run(`
    topic: { replicas: [[1, 2], [1, 3]] }
    producer: { acks: 1 }
    steps: [cut: [1, 2], produce: 4, until: { uncopied: 2, partition: 0 }, wait: 50, until: { uncopied: 3, optional: true }]`);
  expect(report).toMatchObject({
    passed: true,
    passedOver: [{ saw: "the leaders have 2 records that no follower has" }],
  });
});

test("kept waits for the cleaner, and counts what it leaves", async () => {
  const report = await run(`
    cluster: { log.cleaner.backoff.ms: 500 }
    topic: { config: { cleanup.policy: compact, min.cleanable.dirty.ratio: 0.01, segment.ms: 1 } }
    steps:
      - produce: { count: 5, key: a }
      - wait: 10
      - produce: { count: 1, key: b }
      - until: { kept: 2 }
      - until: { kept: 1, optional: true }`);
  expect(report).toMatchObject({ passed: true, passedOver: [{ saw: "drill-0 holds 2 records on broker 1" }] });
});

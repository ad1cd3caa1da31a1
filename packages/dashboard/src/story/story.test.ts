// What a recording of a drill shows. test/seeds/page-judge checks the same for random drills, and test/programs/browser
// tests the page itself.
import { checkDrill, parseDrill, runDrill, withSettings } from "@tidemark/drills";
import { loadDrill } from "@tidemark/drills/node";
import { simulate } from "@tidemark/simulator";
import { expect, test } from "vitest";
import { meaningOf } from "../picture/meaning.ts";
import { recordDrills } from "./record-drills.ts";

async function record(drill, options = {}) {
  const [recorded] = await simulate(1, (world) => recordDrills(world.startCluster, [drill], { ranOn: "", ...options }));
  return recorded;
}

const pictureAfter = ({ frames, stepEnds }, step) => frames.find(({ time }) => time === stepEnds.at(step)).pictures[0];

test.each(["unclean-election", "stale-high-watermark", "retry-duplicates", "last-replica-standing"])(
  "recording %s leaves its outcome as it is, and gives a frame for each step",
  async (name) => {
    const drill = loadDrill(name);
    const plain = await simulate(1, ({ startCluster }) => runDrill(startCluster, drill));
    const { report, story } = await record(drill);
    const { sent, acked, lost, duplicated, diverged } = plain.ledger;
    expect(report.passed).toBe(true);
    expect(story.ending.ledger).toMatchObject({ sent, acked, lost, duplicated, diverged });
    expect(story.stepEnds).toHaveLength(drill.steps.length + 2);
    expect(story.frames.map(({ time }) => time)).toEqual(expect.arrayContaining(story.stepEnds));
    const divergedCells = story.frames
      .at(-1)
      .pictures[0].rows.flatMap(({ records }) => records)
      .filter(({ state }) => state === "diverged");
    expect(divergedCells.length > 0).toBe(diverged > 0);
  },
);

test("the last picture of a recording shows a duplicate that later records had pushed into a fold", async () => {
  const written = loadDrill("retry-duplicates");
  const drill = { ...written, steps: [...written.steps, { produce: 40 }] };
  const { story } = await record(drill);
  const { records } = story.frames.at(-1).pictures[0].rows[0];
  expect(records.find(({ marks }) => marks)).toMatchObject({ offset: 3, value: "2", marks: ["duplicated"] });
  expect(records.at(-1).offset).toBe(45);
});

test("harm to a deleted topic's records does not mark the records at the same offsets in the new topic", async () => {
  const again = "join: a, produce: 1, until: { consumed: 1 }, crash: a, join: b, until: { consumed: 2 }, leave: b";
  const drill = parseDrill(`steps: [${again}, produce: 2, delete-topic, produce: 3, join: c]`, "again");
  const { story, report } = await record(drill);
  expect(report.readTwiceRuns).toMatchObject([{ offset: 0, life: 0 }]);
  expect(report.skippedRuns).toMatchObject([{ offset: 1, count: 2, life: 0 }]);
  const { records } = story.frames.at(-1).pictures[0].rows[0];
  expect(records.map(({ value, marks = [] }) => [value, ...marks])).toEqual([["3"], ["4"], ["5"]]);
});

test("a record of a deleted topic that a member handles late marks nothing in the new topic", async () => {
  const steps = `[produce: 1, join: { member: a, msPerRecord: 1000 }, wait: 500, pause: a, join: b,
    wait: 5000, delete-topic, produce: 1, resume: a, wait: 1000]`;
  const { story, report } = await record(
    parseDrill(`consumer: { max.poll.interval.ms: 1500 }\nsteps: ${steps}`, "late"),
  );
  expect(report.readTwiceRuns).toMatchObject([{ offset: 0, life: 0 }]);
  const [{ value, marks = [] }] = story.frames.at(-1).pictures[0].rows[0].records;
  expect(value).toBe("1");
  expect(marks).not.toContain("read-twice");
});

test("a recording of many topics has the group of each", async () => {
  const names = ["a", "b", "c", "d", "e", "f", "g"];
  const drill = checkDrill({
    topics: Object.fromEntries(names.map((name) => [name, {}])),
    steps: names.flatMap((topic) => [{ produce: { count: 1, topic } }, { join: { member: `of-${topic}`, topic } }]),
  });
  const { story } = await record(drill);
  const { groups } = story.frames.findLast(({ time }) => time <= story.stepEnds.at(-1));
  expect(groups.flatMap(({ topics }) => topics).toSorted()).toEqual(names);
});

test("replicas that stay different get a bad verdict, though nothing is lost", async () => {
  const steps = `[produce: 1, until: { hw: 1 }, isolate: 1, produce: { count: 1, await: false }, until: { leo: 2 }, kill: 1,
    until: { leader: 2, pending: 0 }, produce: 1]`;
  const settings = "topic: { config: { replica.truncation.policy: leader-leo } }\nproducer: { acks: all, retries: 0 }";
  const { story } = await record(parseDrill(`${settings}\nsteps: ${steps}`, "differ"));
  expect(story.ending.ledger).toMatchObject({ lost: 0, diverged: 1 });
  expect(story.ending.verdict).toEqual({ text: "1 offset at which the replicas differ", tone: "bad" });
  expect(pictureAfter(story, -1).headline).toEqual({ situation: "diverged", brokers: [1] });
});

test.each([
  ["retention", "retention.bytes: 300", "log.retention.check.interval.ms"],
  ["compaction", "cleanup.policy: compact, min.cleanable.dirty.ratio: 0", "log.cleaner.backoff.ms"],
])("a diverged record is not drawn as committed once %s has removed the leader's", async (_, cleanup, interval) => {
  const drill = `
cluster: { ${interval}: 8000 }
topic: { config: { replica.truncation.policy: leader-leo, segment.bytes: 100, ${cleanup} } }
producer: { acks: all, retries: 0 }
steps: [produce: { count: 1, key: k }, until: { hw: 1 }, isolate: 1, produce: { count: 1, key: k, await: false },
  until: { leo: 2 }, kill: 1, until: { leader: 2, pending: 0 }, produce: { count: 1, key: k }, heal, start: 1,
  until: { isr: [1, 2, 3] }, produce: { count: 6, key: k }, wait: 500, pause: 1, wait: 10000]`;
  const { story } = await record(parseDrill(drill, "cleaned"));
  const [follower, leader] = pictureAfter(story, -2).rows;
  expect(leader.records.map(({ offset }) => offset)).not.toContain(1);
  expect(follower.records.find(({ offset }) => offset === 1)).toMatchObject({ epoch: 0, state: "diverged" });
});

test("a replica whose differing records have all been compacted away is not called diverged", async () => {
  const drill = `
brokers: 2
cluster: { log.cleaner.backoff.ms: 200 }
topic:
  replicationFactor: 2
  config: { min.insync.replicas: 1, unclean.leader.election.enable: true, replica.truncation.policy: leader-leo,
    segment.bytes: 100, cleanup.policy: compact, min.cleanable.dirty.ratio: 0 }
producer: { acks: all, retries: 0 }
steps: [produce: { count: 1, key: k }, isolate: 1, produce: { count: 1, key: k, await: false }, until: { leo: 2 },
  kill: 1, until: { leader: 2, pending: 0 }, produce: { count: 1, key: k }, produce: { count: 1, key: k },
  produce: { count: 1, key: k }, wait: 1000, stop: 2, heal, start: 1, until: { leader: 1 }, start: 2,
  until: { isr: [1, 2] }]`;
  const { story } = await record(parseDrill(drill, "emptied"));
  expect(story.ending.ledger.diverged).toBe(0);
  expect(pictureAfter(story, -1).headline.situation).toBe("inSync");
});

test("a step that fails shows the cluster as its wait ended, and the drill's lesson is not told", async () => {
  const steps = [{ kill: 1 }, { until: { leader: 3, timeoutMs: 4000 } }, { produce: 1 }];
  const { story } = await record(checkDrill({ lesson: "Broker 3 takes over.", steps }));
  expect(story.steps.map(({ hasFailed }) => hasFailed)).toEqual([undefined, false, true, undefined]);
  expect(pictureAfter(story, 1).leader).toBe(1);
  expect(pictureAfter(story, 2).leader).toBe(2);
  expect(story).toMatchObject({ lesson: "", ending: { verdict: { text: "failed" } } });
});

test("when a timed step fails, only that step is marked, and the later steps are still listed", async () => {
  const steps = [
    { at: 0, until: { leader: 3, timeoutMs: 100 } },
    { at: 500, produce: 1 },
  ];
  const { story } = await record(checkDrill({ steps }));
  expect(story.steps.map(({ hasFailed }) => hasFailed)).toEqual([undefined, true, false, undefined]);
});

test("under other settings a story says so, and says which wait did not come true", async () => {
  const written = loadDrill("unclean-election");
  const other = { "flush.messages": "1", "unclean.leader.election.enable": "false" };
  const { story } = await record(withSettings(written, other), { overrides: other, isDemonstration: true });
  expect(story).toMatchObject({ lesson: "", caveat: expect.stringContaining("flush.messages=1") });
  expect(story.steps.map(({ text }) => text)).toContainEqual(
    expect.stringMatching(/broker 3 leads. That did not happen/),
  );
});

test("partitions that steps add are shown, from the moment at which they exist", async () => {
  const steps = [{ produce: 1 }, { "add-partitions": 2 }, { produce: 6 }];
  const { story } = await record(checkDrill({ topic: { name: "t", partitions: 4 }, steps }));
  expect(story.partitions).toEqual({ inputs: ["t-0", "t-1", "t-2", "t-4", "t-5"], outputs: [], all: 6 });
  expect(story.frames[0].pictures).toHaveLength(3);
  expect(story.frames.at(-1).pictures).toHaveLength(5);
});

test.each([
  ["read_uncommitted", ["aborted", "aborted-read"]],
  ["read_committed", ["aborted"]],
])("under %s the aborted records are marked %j, and none is called readable", async (level, marks) => {
  const { story } = await record(withSettings(loadDrill("zombie-producer"), { "isolation.level": level }));
  const picture = pictureAfter(story, -1);
  const { records } = picture.rows[0];
  expect(records[0].marks).toEqual(marks);
  expect(records.map((cell) => meaningOf(cell, picture))).toEqual([
    "aborted",
    "aborted",
    "marker",
    "readable",
    "readable",
    "marker",
  ]);
});

// Steps with an `at`, which wait for nothing.
import { checkDrill, DrillStoppedError, parseDrill } from "@tidemark/drills";
import { replayDrill } from "@tidemark/simulator";
import { expect, test } from "vitest";

const run = (drill, options) => replayDrill(checkDrill(drill), 1, options);
const actions = ({ timeline }) => timeline.filter(({ kind }) => kind === "action");
/** When each action came, counted from the first. */
const times = (report) => actions(report).map(({ atMs }) => atMs - actions(report)[0].atMs);

test("each step comes at its time, though the one before it has not finished", async () => {
  const report = await run({
    steps: [
      { at: 0, kill: 1 },
      { at: 10, start: 1 },
      { at: 30, pause: 2 },
      { at: 30, resume: 2 },
    ],
  });
  expect(times(report)).toEqual([0, 10, 30, 30]);
  expect(report.passed).toBe(true);
});

test("a timed kill can fall between an acknowledgement and the record's being copied", async () => {
  const steps = [{ delay: [1, 2, 50] }, { delay: [1, 3, 50] }, { at: 500, produce: 1 }];
  const lostAt = async (at) => (await run({ producer: { acks: 1 }, steps: [...steps, { at, kill: 1 }] })).ledger.lost;
  expect(await lostAt(520)).toBe(1);
  expect(await lostAt(700)).toBe(0);
});

test("a timed step comes during an earlier wait, and a plain step waits for all before it", async () => {
  const report = await run({
    steps: [{ kill: 3 }, { wait: 5000 }, { at: 1000, kill: 2 }, { start: 2 }, { at: 9000 }, { start: 3 }],
  });
  const [, killed, started, last] = times(report);
  expect(killed).toBeGreaterThan(990);
  expect(killed).toBeLessThanOrEqual(1000);
  expect(started).toBeGreaterThan(5000);
  expect(last).toBeGreaterThan(8990);
});

test("a producer's and a member's own steps keep their order", async () => {
  const { ledger, problems } = await run({
    producer: { "transactional.id": "t" },
    steps: [
      { at: 0, begin: null },
      { at: 0, produce: 2 },
      { at: 0, commit: null },
      { at: 0, join: "a" },
      { at: 0, leave: "a" },
    ],
  });
  expect(problems).toEqual([]);
  expect(ledger).toMatchObject({ acked: 2, refused: 0, torn: 0 });
});

test("a timed step that fails lets the others go on, and fails the drill", async () => {
  const report = await run({
    steps: [
      { at: 0, kill: 1 },
      { at: 5, pause: 1 },
      { at: 9, kill: 2 },
    ],
  });
  expect(report.problems).toEqual(["Step 2 (pause) failed. broker 1 is down. Start it first."]);
  expect(report.passed).toBe(false);
  expect(actions(report)[1].text).toBe("broker 2 is killed");
});

test("a drill that waits for a distant step can be stopped", async () => {
  const signal = { aborted: false };
  const afterStep = () => void (signal.aborted = true);
  await expect(run({ steps: [{ produce: 1 }, { at: 7_000_000 }] }, { signal, afterStep })).rejects.toThrow(
    DrillStoppedError,
  );
});

test("a record can be given its value and its partition, and is no duplicate of another record with that value", async () => {
  const steps = [
    { produce: 2 },
    { isolate: 1 },
    { produce: { count: 2, value: "0", partition: 0 } },
    { until: { leader: 2 } },
  ];
  const { lost, ledger } = await run({ topic: { partitions: 2 }, producer: { acks: 1 }, steps });
  expect(lost).toMatchObject([
    { partition: 0, offset: 1, value: "0" },
    { partition: 0, offset: 2, value: "0" },
  ]);
  expect(ledger.duplicated).toBe(0);
});

test.each([
  ["- { at: 5, kill: 1 }\n- { at: 4, kill: 2 }", ":3: An earlier step is at 5."],
  ["- { at: -1, kill: 1 }", "at cannot be -1. It must be a number of milliseconds from 0 to 7200000"],
  ["- { at: 2s, kill: 1 }", 'at cannot be "2s"'],
  ["- at", "at is missing"],
  ["- { at: 1, kill: 1, stop: 2 }", 'so "stop" needs a dash of its own'],
  ["- repeat: { times: 2, steps: [{ at: 1, produce: 1 }] }", "A repeat and its steps cannot have an at"],
  ["- produce: { count: 1, partition: 1 }", "There is no partition 1"],
  ["- produce: { count: 1, key: a, value: b, tombstone: true }", "A tombstone has no value"],
])("%s is refused", (steps, message) => {
  expect(() => parseDrill(`steps:\n${steps}`, "mine.yaml")).toThrow(message);
});

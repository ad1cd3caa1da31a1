import { expect, test } from "vitest";
import { DrillStoppedError, formatDrill, parseDrill, runDrill } from "@tidemark/drills";
import { Dice } from "../dice.ts";
import { replayDrill } from "../replay.ts";
import { simulate } from "../simulate.ts";
import { mostDown } from "./down-count.ts";
import { explore } from "./explore.ts";
import { parseFaults, randomSchedule } from "./schedule.ts";
import { shrink } from "./shrink.ts";

/** Time is counted in schedules, so that a slow machine finds the same story. */
function search(settings, faults = ["process", "link"], limit = 300, more = {}) {
  let tried = 0;
  const onProgress = ({ schedules, shrinking }) => (tried = shrinking ? 0 : schedules);
  return explore({
    ...more,
    settings,
    faults: parseFaults(faults),
    seed: 1,
    onProgress,
    isTimeUp: () => tried >= limit,
  });
}

const SAFE = { acks: "all", "min.insync.replicas": "2" };

test.each([
  ["unclean election", { ...SAFE, "unclean.leader.election.enable": "true" }, undefined, "lost"],
  ["acks=1 without retries", { acks: "1", retries: "0" }, undefined, "lost"],
  ["retries without idempotence", { ...SAFE, "enable.idempotence": "false" }, undefined, "duplicated"],
  ["power cuts", SAFE, ["power"], "lost"],
])("it finds what %s can cost, and the drill that it writes shows it again", async (_, settings, faults, harm) => {
  const { finding } = await search(settings, faults);
  expect(finding).toMatchObject({ harm, shrunk: true });
  expect(finding.drill.steps.length).toBeLessThanOrEqual(8);
  const drill = parseDrill(formatDrill(finding.drill), "found.yaml");
  const report = await simulate(99, (world) => runDrill(world.startCluster, drill));
  expect(report).toMatchObject({ passed: true, enforced: true });
  expect(report.ledger[harm]).toBeGreaterThan(0);
});

test("under safe settings it finds nothing, and says how much it tried", async () => {
  expect(await search(SAFE, undefined, 25)).toMatchObject({ finding: undefined, schedules: 25, racy: 0 });
});

test("a broker that a full disk has halted is started again, and never paused", async () => {
  expect(await search(SAFE, ["fill-disk", "pause"], 60)).toMatchObject({ finding: undefined, unjudgedSchedules: [] });
  expect(mostDown([{ "fill-disk": 1 }, { start: 1 }, "heal", { wait: 1 }, { kill: 2 }], {})).toBe(2);
  expect(mostDown([{ "fill-disk": 1 }, "heal", { start: 1 }, { wait: 1 }, { kill: 2 }], {})).toBe(1);
});

test("a schedule that cannot be judged is kept with its problems", async () => {
  let runs = 0;
  const run = async ({ drill, seed }) => {
    if (runs++ > 0) throw new DrillStoppedError("The time is up.");
    return replayDrill({ ...drill, steps: [{ kill: 1 }, { pause: 1 }] }, seed);
  };
  const { unjudged, unjudgedSchedules } = await search(SAFE, ["kill"], 1, { runner: { jobs: 1, run } });
  expect(unjudged).toBe(1);
  expect(unjudgedSchedules).toMatchObject([{ schedule: 1, problems: [expect.stringContaining("broker 1 is down")] }]);
  expect(unjudgedSchedules[0].steps).toContainEqual({ kill: expect.any(Number) });
});

test("a file decides the replication factor, min ISR and unclean election, even by leaving them out", async () => {
  const holdsFor = async (settings, file) => (await search(settings, undefined, 0, { file })).holdsFor.topics;
  const topic = (replicationFactor, minInsyncReplicas) => [
    { topic: "drill", replicationFactor, minInsyncReplicas, unclean: false },
  ];
  expect(await holdsFor({}, undefined)).toEqual(topic(3, 1));
  expect(await holdsFor({}, {})).toEqual(topic(1, 1));
  expect(await holdsFor({ "default.replication.factor": "4" }, { "min.insync.replicas": "2" })).toEqual(topic(4, 2));
});

test("settings under which no write is accepted do not pass", async () => {
  await expect(search({ "min.insync.replicas": "4" })).rejects.toThrow("accepts no write (NOT_ENOUGH_REPLICAS)");
});

test("losing one zone of two stops writes, and losing one of three does not", async () => {
  const outage = (...racks) => search(SAFE, undefined, 50, { goal: "outage", maxDown: 1, racks });
  const { finding } = await outage("east", "east", "west");
  expect(finding).toMatchObject({ harm: "outage", shrunk: true, report: { ledger: { refused: 1 } } });
  expect(finding.drill.steps).toEqual([{ kill: "east" }, { until: { leader: 3, isr: [3] } }, { produce: 1 }]);
  expect(await outage("east", "west", "north")).toMatchObject({ finding: undefined, racy: 0, unjudged: 0 });
});

test("a broker counts as down until it has had time to catch up, and no schedule goes past the limit", () => {
  const restart = [{ kill: 1 }, { start: 1 }];
  expect(mostDown([...restart, { pause: 2 }], {})).toBe(2);
  expect(mostDown([...restart, { wait: 1 }, { "slow-disk": [2, 3] }], {})).toBe(1);
  expect(mostDown([{ kill: 1 }, "heal", { wait: 1 }, { cut: [2, 3] }], {})).toBe(3);
  expect(mostDown([{ kill: 1 }, { isolate: "a" }], { a: [1, 2], b: [3] })).toBe(1);
  const racks = { a: [1, 2], b: [3], c: [4] };
  const space = {
    brokers: [1, 2, 3, 4],
    racks,
    faults: parseFaults(["process", "link", "disk"]),
    maxDown: 2,
    settleMs: 1,
  };
  const counts = Array.from({ length: 300 }, (_, seed) => mostDown(randomSchedule(new Dice(seed), space), racks));
  expect(Math.max(...counts)).toBe(2);
});

test("a fault that is in no group can be named by itself, and a link's fault counts for both ends", async () => {
  expect(await search(SAFE, ["delay", "kill"], 10)).toMatchObject({ finding: undefined, unjudged: 0 });
  expect(mostDown([{ delay: [1, 2, 3] }], {})).toBe(2);
  expect(() => parseFaults(["hold"])).toThrow("Unknown fault");
});

test("shrinking keeps only the steps that matter", async () => {
  const needs = async (steps) => steps.includes(2) && steps.includes(9);
  expect(await shrink([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10], needs)).toEqual([2, 9]);
});

test("faults are named by group or singly, in any case, and a wrong name gets the nearest", () => {
  expect(parseFaults(["Power", " kill", "kill"])).toEqual(["power-off", "kill"]);
  expect(() => parseFaults(["powr"])).toThrow('Did you mean "power"?');
});

import { formatDrill, parseDrill, runDrill } from "@tidemark/lab/drills";
import { expect, test } from "vitest";
import { simulate } from "../simulate.ts";
import { explore } from "./explore.ts";
import { parseFaults } from "./schedule.ts";
import { shrink } from "./shrink.ts";

/** Time is counted in schedules, so that a slow machine finds the same. */
function search(settings, faults = ["process", "link"], limit = 300) {
  let tried = 0;
  const onProgress = ({ schedules, shrinking }) => (tried = shrinking ? 0 : schedules);
  return explore({ settings, faults: parseFaults(faults), seed: 1, onProgress, isTimeUp: () => tried >= limit });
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
  const { finding, schedules, racy } = await search(SAFE, undefined, 25);
  expect({ finding, schedules, racy }).toEqual({ finding: undefined, schedules: 25, racy: 0 });
});

test("shrinking keeps only the steps that matter", async () => {
  const needs = async (steps) => steps.includes(2) && steps.includes(9);
  expect(await shrink([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10], needs)).toEqual([2, 9]);
});

test("faults are named by group or singly, in any case, and a wrong name gets the nearest", () => {
  expect(parseFaults(["Power", " kill", "kill"])).toEqual(["power-off", "kill"]);
  expect(() => parseFaults(["powr"])).toThrow('Did you mean "power"?');
});

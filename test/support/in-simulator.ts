import { describe, expect, test } from "vitest";
import { runDrill, withSettings } from "@tidemark/drills";
import { simulate } from "@tidemark/simulator";

export const SEED = Number(process.env.SEED ?? 1);

async function expectToPass(drill, options) {
  const report = await simulate(SEED, (world) => runDrill(world.startCluster, drill, options));
  const timeline = report.timeline.map(({ atMs, text }) => `${atMs} ${text}`).join("\n");
  const unmet = report.expectations.filter(({ met }) => !met);
  expect({ problems: report.problems, unmet }, timeline).toEqual({ problems: [], unmet: [] });
  for (const { cause } of report.lostRuns) expect(cause.kind).not.toBe("unknown");
}

/** Declares a test for the drill, and one for each of its contrasts. */
export function testInSimulator(drill) {
  describe(drill.name, () => {
    test("meets its expectations", () => expectToPass(drill));

    for (const { set, about, expect: expected } of drill.contrasts ?? []) {
      test(`with ${Object.keys(set).join(", ")}: ${about}`, () =>
        expectToPass({ ...withSettings(drill, set), expect: expected }, { lenient: true }));
    }
  });
}

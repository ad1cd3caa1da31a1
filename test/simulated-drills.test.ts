// Every built-in drill and the matrix in the simulator. `npm run test:drills` holds real processes to the same.
import { describe, expect, test } from "vitest";
import { runDrill, runMatrix, withSettings } from "@tidemark/lab/drills";
import { builtInDrills } from "@tidemark/lab/node/drill-files";
import { simulate } from "@tidemark/simulator";
import { checkMatrix } from "./drills/outcomes.ts";

const SEED = Number(process.env.SEED ?? 1);

async function expectToPass(drill, options) {
  const report = await simulate(SEED, (world) => runDrill(world.startCluster, drill, options));
  const story = report.timeline.map(({ atMs, text }) => `${atMs} ${text}`).join("\n");
  const unmet = report.expectations.filter(({ met }) => !met);
  expect({ problems: report.problems, unmet }, story).toEqual({ problems: [], unmet: [] });
  for (const { why } of report.lostRuns) expect(why).toMatch(/would have/);
}

describe.for(builtInDrills().map((drill) => [drill.name, drill]))("%s", ([, drill]) => {
  test("meets its expectations", () => expectToPass(drill));

  for (const { set, about, expect: expected } of drill.contrasts ?? []) {
    test(`with ${Object.keys(set).join(", ")}: ${about}`, () =>
      expectToPass({ ...withSettings(drill, set), expect: expected }, { lenient: true }));
  }
});

test("the matrix shows what Kafka's rules predict", async () => {
  checkMatrix((await simulate(SEED, (world) => runMatrix(world.startCluster))).cells);
});

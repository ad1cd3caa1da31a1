// The built-in drills and the matrix in the simulator. `npm run suite -- drills` runs them on real processes.
import { test } from "vitest";
import { runMatrix } from "@tidemark/drills";
import { builtInDrills } from "@tidemark/drills/node";
import { simulate } from "@tidemark/simulator";
import { SEED, testInSimulator } from "../../support/in-simulator.ts";
import { checkMatrix } from "../../support/outcomes.ts";

// The millions of records in order-state are left to `npm run suite -- drills`.
for (const drill of builtInDrills()) if (drill.name !== "order-state") testInSimulator(drill);

test("the matrix shows what Kafka's rules predict", async () => {
  checkMatrix((await simulate(SEED, (world) => runMatrix(world.startCluster))).cells);
});

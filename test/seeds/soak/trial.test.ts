import { expect, test } from "vitest";
import { runTrial } from "./trial.ts";

// One seed of each mix. `npm run suite -- soak` runs many more.
test.each([1, 2, 3, 4, 5, 6, 7])("seed %i breaks no invariant, and gives the same history again", async (seed) => {
  const trial = await runTrial(seed);
  expect(trial.failure, `replay it with: npm run suite -- soak --seed ${seed}`).toBeUndefined();
  expect(trial.records).toBeGreaterThan(50);
  expect(JSON.stringify(await runTrial(seed))).toBe(JSON.stringify(trial));
});

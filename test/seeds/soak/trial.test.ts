import { expect, test } from "vitest";
import { runTrial } from "./trial.ts";

test.each(Array.from({ length: 14 }, (_, index) => index + 1))("seed %i breaks no invariant", async (seed) => {
  const { failure, records } = await runTrial(seed);
  expect(failure, `replay it with: npm run suite -- soak --seed ${seed}`).toBeUndefined();
  expect(records).toBeGreaterThan(50);
});

test.each([1, 2, 3, 4, 5, 6])("seed %i gives one history, faults and all", async (seed) => {
  const history = async () => JSON.stringify(await runTrial(seed));
  expect(await history()).toBe(await history());
});

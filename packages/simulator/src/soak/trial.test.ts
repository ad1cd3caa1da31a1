import { expect, test } from "vitest";
import { runTrial } from "./trial.ts";

test.each(Array.from({ length: 40 }, (_, index) => index + 1))("seed %i breaks no invariant", async (seed) => {
  const { failure, records } = await runTrial(seed);
  expect(failure, `replay it with: npm run soak -- --seed ${seed}`).toBeUndefined();
  expect(records).toBeGreaterThan(50);
});

test("one seed gives one history, faults and all", async () => {
  const history = async () => JSON.stringify(await runTrial(3));
  expect(await history()).toBe(await history());
});

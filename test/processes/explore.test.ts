import { expect, test } from "vitest";
import { tidemark } from "../support/command.ts";

test("a seed finds the same story after the same search, on any number of threads", async () => {
  const args = "explore --set acks=1 --set retries=0 --seed 5 --seconds 170 --no-remedies --json".split(" ");
  const search = async (jobs) => JSON.parse((await tidemark(...args, "--jobs", jobs)).stdout);
  const alone = await search(1);
  expect(alone).toMatchObject({ harm: "lost", shrunk: true });
  expect(await search(2)).toEqual(alone);
});

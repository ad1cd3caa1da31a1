import { expect, test } from "vitest";
import { BoundedHistory } from "./history.ts";

test("history stays within its limit, and keeps its ends and the moments of events", () => {
  const history = new BoundedHistory();
  for (let time = 0; time < 10_000; time++) history.add({ time }, time % 1000 === 7, 100);
  const times = history.all().map(({ time }) => time);
  expect(times.length).toBeLessThanOrEqual(100);
  expect(times).toEqual(expect.arrayContaining([0, 7, 1007, 9007, 9998, 9999]));
  expect(history.at(1007)).toEqual({ time: 1007 });

  for (let time = 10_000; time < 20_000; time++) history.add({ time }, true, 100);
  expect(history.all().length).toBeLessThanOrEqual(100);
});

import { expect, test } from "vitest";
import { committedOf } from "./moment.ts";

test("a leader that starts from an empty disk inherits no commit from a log that retention had emptied", () => {
  const before = { logStartOffset: 5, leo: 5, epochs: [{ epoch: 2, startOffset: 5 }] };
  const claim = { role: "leader", leaderEpoch: 4, highWatermark: 0 };
  const leader = { state: "up", claim, logStartOffset: 0, leo: 3, epochs: [{ epoch: 4, startOffset: 0 }] };
  expect(committedOf([leader], before).leo).toBe(0);
});

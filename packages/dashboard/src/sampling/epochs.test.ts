import { expect, test } from "vitest";
import { partingOffset } from "./epochs.ts";

test("two logs part where their epochs first differ, or else where the shorter ends", () => {
  const log = (leo, starts) => ({
    logStartOffset: 0,
    leo,
    epochs: Object.entries(starts).map(([epoch, startOffset]) => ({ epoch: Number(epoch), startOffset })),
  });
  expect(partingOffset(log(6, { 0: 0 }), log(9, { 0: 0, 2: 3 }))).toBe(3);
  expect(partingOffset(log(9, { 0: 0, 1: 2, 3: 7 }), log(9, { 0: 0, 2: 4, 3: 7 }))).toBe(2);
  expect(partingOffset(log(3, { 0: 0 }), log(9, { 0: 0, 2: 3 }))).toBe(3);
});

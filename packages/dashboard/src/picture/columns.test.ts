import fc from "fast-check";
import { expect, test } from "vitest";
import { partingOffset } from "../sampling/epochs.ts";
import { BoundedHistory } from "../sampling/history.ts";
import { chooseColumns, MAX_COLUMNS } from "./columns.ts";

const drawn = (columns) => columns.filter(({ from, to }) => to - from === 1).map(({ from }) => from);

test("the columns cover any log exactly once, within the limit, and show both sides of the first landmarks", () => {
  const offset = fc.oneof(fc.nat(40), fc.nat(2 ** 31 - 1));
  const property = fc.property(
    offset,
    offset,
    fc.array(offset, { minLength: 1, maxLength: 30 }),
    (from, size, marks) => {
      const to = from + size;
      const landmarks = marks.map((mark) => from + (mark % (size + 1)));
      const columns = chooseColumns({ from, to }, landmarks);
      expect(columns.length).toBeLessThanOrEqual(MAX_COLUMNS);
      expect([from, ...columns.map((column) => column.to)]).toEqual([...columns.map((column) => column.from), to]);
      const sides = landmarks.slice(0, 5).flatMap((mark) => [mark - 1, mark].filter((one) => one >= from && one < to));
      expect(drawn(columns)).toEqual(expect.arrayContaining(sides));
      if (size <= MAX_COLUMNS) expect(drawn(columns)).toHaveLength(size);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
});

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

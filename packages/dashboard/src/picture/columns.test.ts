import fc from "fast-check";
import { expect, test } from "vitest";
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

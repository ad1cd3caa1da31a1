import fc from "fast-check";
import { expect, test } from "vitest";
import { MalformedError, Reader } from "./reader.ts";
import { writeUvarint } from "./writer.ts";

const edges = [6, 13, 20, 27, 30, 31, 34, 51].flatMap((bits) => [
  2 ** bits - 1,
  2 ** bits,
  -(2 ** bits),
  -1 - 2 ** bits,
]);

test("a varint of any length reads back, and one that is cut short is malformed", () => {
  const property = fc.property(fc.integer({ min: -(2 ** 40), max: 2 ** 40 }), (value) => {
    const bytes = Buffer.alloc(11, 0xff);
    const end = writeUvarint(bytes, value < 0 ? -2 * value - 1 : 2 * value, 1);
    const reader = new Reader(bytes, 1);
    expect([reader.varint(), reader.position]).toEqual([value, end]);
    expect(() => new Reader(bytes.subarray(0, end - 1), 1).varint()).toThrow(MalformedError);
  });
  fc.assert(property, { seed: 1, numRuns: 300, examples: [0, -1, ...edges].map((value) => [value]) });
});

import { Readable } from "node:stream";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readLines } from "./lines.ts";

async function linesOf(bytes: Buffer, chunkSize: number, maxBytes = 100) {
  const chunks = Array.from({ length: Math.ceil(bytes.length / chunkSize) }, (_, index) =>
    bytes.subarray(index * chunkSize, (index + 1) * chunkSize),
  );
  const lines: Buffer[] = [];
  for await (const some of readLines(Readable.from(chunks), maxBytes)) lines.push(...some);
  return lines;
}

test("line endings, a byte order mark and the size of the chunks make no difference", () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.stringMatching(/^[a-cé ]{0,5}$/)),
      fc.constantFrom("", "\uFEFF"),
      fc.constantFrom("\n", "\r\n"),
      fc.boolean(),
      fc.integer({ min: 1, max: 9 }),
      async (lines, mark, ending, finalEnding, chunkSize) => {
        const text = mark + [...lines, "last"].join(ending) + (finalEnding ? ending : "");
        expect((await linesOf(Buffer.from(text), chunkSize)).map(String)).toEqual([...lines, "last"]);
      },
    ),
    { seed: 1 },
  ));

test("bytes that are not UTF-8 pass unchanged", async () => {
  expect(await linesOf(Buffer.from([0xff, 0, 0xe9, 10]), 2)).toEqual([Buffer.from([0xff, 0, 0xe9])]);
});

test("a line past the limit is refused before it has ended", async () => {
  await expect(linesOf(Buffer.from(`a\n${"b".repeat(500)}`), 50)).rejects.toThrow(/Line 2 is longer/);
});

import fc from "fast-check";
import { expect, test } from "vitest";
import { FrameGatherer } from "./frame-gatherer.ts";

function framed(length, seed) {
  const frame = Buffer.alloc(4 + length, `${seed}-pattern`);
  frame.writeInt32BE(length);
  return frame;
}

function gather(stream, readSizes, maxFrameBytes = 1 << 20) {
  const frames = [];
  const gatherer = new FrameGatherer(maxFrameBytes, (frame) => frames.push(frame));
  for (let at = 0, reads = 0; at < stream.length; reads++) {
    const buffer = gatherer.nextBuffer();
    const count = stream.copy(buffer, 0, at, at + readSizes[reads % readSizes.length]);
    at += count;
    gatherer.took(count, buffer);
  }
  return frames;
}

test("frames come out whole, however the reads divide them", () => {
  const lengths = fc.array(fc.oneof(fc.nat(9), fc.integer({ min: 65_520, max: 65_550 }), fc.nat(300_000)));
  const readSizes = fc.array(fc.integer({ min: 1, max: 9 }), { maxLength: 6 });
  const property = fc.property(lengths, readSizes, fc.integer({ min: 5000, max: 400_000 }), (sizes, small, large) => {
    const sent = sizes.map(framed);
    const got = gather(Buffer.concat(sent), [...small, large]);
    expect(got.map((frame, index) => frame.equals(sent[index]))).toEqual(sent.map(() => true));
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test.for([101, -1])("nothing is allocated for a frame that claims %i bytes", (length) => {
  const prefix = Buffer.alloc(4);
  prefix.writeInt32BE(length);
  expect(gather(prefix, [4], 100)).toEqual([prefix]);
});

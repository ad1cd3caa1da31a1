import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { compressFrameSync } from "lz4-napi";
import { compressSync } from "snappy";
import { describe, expect, test } from "vitest";
import { MalformedError } from "../wire/reader.ts";
import { CODECS, decompress, MAX_DECOMPRESSED_BYTES } from "./compression.ts";

const TEXT = Buffer.from("low tide, high tide, ".repeat(10_000));
const hex = (text) => Buffer.from(text, "hex");
const read = (codec, bytes) => decompress(CODECS.indexOf(codec), bytes);

function xerial(data, blockBytes) {
  const parts = [hex("82534e41505059000000000100000001")];
  for (let at = 0; at < data.length; at += blockBytes) {
    const block = compressSync(data.subarray(at, at + blockBytes));
    parts.push(hex(block.length.toString(16).padStart(8, "0")), block);
  }
  return Buffer.concat(parts);
}

// The zstd samples are TEXT through the zstd command, with the options named.
const SAMPLES = [
  ["gzip", "a stream", gzipSync(TEXT)],
  ["snappy", "a raw block", compressSync(TEXT)],
  ["snappy", "xerial framing", xerial(TEXT, 32 << 10)],
  ["lz4", "a frame", compressFrameSync(TEXT)],
  ["lz4", "a frame with checksums", compressFrameSync(TEXT, { contentChecksum: true, blockChecksums: true })],
  [
    "zstd",
    "no options",
    hex("28b52ffd0458cc0000706c6f7720746964652c20686967680200e8ff383360b728014d0000086901004c34391002205515ed"),
  ],
  [
    "zstd",
    "--ultra -22 --no-check",
    hex("28b52ffd0088cc0000706c6f7720746964652c20686967680200e8ff383360b728014500000001004d34984f20"),
  ],
  [
    "zstd",
    "--stream-size",
    hex("28b52ffda450340300cc0000706c6f7720746964652c20686967680200e8ff383360b728014d0000086901004c34391002205515ed"),
  ],
];

describe.each(SAMPLES)("%s, %s", (codec, _, bytes) => {
  test("is read", () => expect(read(codec, bytes).equals(TEXT)).toBe(true));

  test("is refused when cut short", () => expect(() => read(codec, bytes.subarray(0, -5))).toThrow(MalformedError));

  test("with a damaged byte gives bounded output or a MalformedError", () => {
    const damage = fc.property(fc.nat(Math.min(bytes.length, 64) - 1), fc.nat(255), (at, value) => {
      try {
        return read(codec, Buffer.from(bytes).fill(value, at, at + 1)).length <= MAX_DECOMPRESSED_BYTES;
      } catch (error) {
        return error instanceof MalformedError;
      }
    });
    fc.assert(damage, { seed: 1, numRuns: 100 });
  });
});

test("zstd frames may follow each other", () => {
  const frames = Buffer.concat([SAMPLES.at(-1)[2], SAMPLES.at(-2)[2]]);
  expect(read("zstd", frames).equals(Buffer.concat([TEXT, TEXT]))).toBe(true);
});

test("lz4 with linked blocks is refused, as Kafka refuses it", () => {
  expect(() => read("lz4", hex("04224d1844405e"))).toThrow(/linked/);
});

test("no codec expands past the limit", () => {
  const zeros = Buffer.alloc(MAX_DECOMPRESSED_BYTES + 1);
  expect(() => read("gzip", gzipSync(zeros, { level: 1 }))).toThrow(/larger than/);
  expect(() => read("snappy", compressSync(zeros))).toThrow(/expand past/);
  expect(() => read("snappy", xerial(zeros, 1 << 20))).toThrow(/expand past/);
  expect(() => read("lz4", compressFrameSync(zeros))).toThrow(/expand past/);
  // 513 blocks, each one byte repeated 131,072 times.
  expect(() => read("zstd", hex(`28b52ffd0058${"02001000".repeat(512)}03001000`))).toThrow(/expand past/);
});

test("an unknown codec is refused", () => expect(() => decompress(5, TEXT)).toThrow(/no compression codec 5/));

test("a zstd frame of very many tiny blocks is refused, since each block costs a pass over the window", () => {
  const frameOf = (blocks) => Buffer.from(`28b52ffd0058${"08000061".repeat(blocks - 1)}09000061`, "hex");
  expect(decompress(CODECS.indexOf("zstd"), frameOf(3)).toString()).toBe("aaa");
  expect(() => decompress(CODECS.indexOf("zstd"), frameOf(513))).toThrow("may expand past");
});

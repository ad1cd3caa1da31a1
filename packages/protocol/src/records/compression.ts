// oxlint-disable-next-line no-restricted-imports -- It only loads codecs, which are pure functions.
import { createRequire } from "node:module";
import { gunzipSync, gzipSync } from "node:zlib";
import { MalformedError, Reader } from "../wire/reader.ts";

/** A codec's index here is its number in a batch's attributes. */
export const CODECS = ["none", "gzip", "snappy", "lz4", "zstd"] as const;
export type Codec = (typeof CODECS)[number];

export const MAX_DECOMPRESSED_BYTES = 64 << 20;

interface Libraries {
  snappy: typeof import("snappy");
  "lz4-napi": typeof import("lz4-napi");
  fzstd: typeof import("fzstd");
  "@toondepauw/node-zstd": typeof import("@toondepauw/node-zstd");
}

const loaded: Partial<Libraries> = {};

/** Most processes never meet a compressed batch, and should not pay for loading native code. */
const load = <Name extends keyof Libraries>(name: Name): Libraries[Name] =>
  (loaded[name] ??= createRequire(import.meta.url)(name));

/** The libraries allocate whatever their input asks for, so each format's headers are read first. */
function checkSize(mostBytes: number): void {
  if (mostBytes > MAX_DECOMPRESSED_BYTES) throw new RangeError(`it may expand past ${MAX_DECOMPRESSED_BYTES} bytes`);
}

const littleEndian = (reader: Reader, width: number): number => reader.buffer.readUIntLE(reader.skip(width), width);

const XERIAL_MAGIC = Buffer.from("82534e4150505900", "hex");
const XERIAL_HEADER_BYTES = 16;

/** librdkafka sends one raw block. Java frames its blocks as the xerial library does. */
function snappy(bytes: Buffer): Buffer {
  const framed = XERIAL_MAGIC.equals(bytes.subarray(0, XERIAL_MAGIC.length));
  const blocks = framed ? [] : [bytes];
  const reader = new Reader(bytes, framed ? XERIAL_HEADER_BYTES : bytes.length);
  while (reader.remaining !== 0) blocks.push(reader.bytes(reader.int32()));
  checkSize(blocks.reduce((sum, block) => sum + new Reader(block).uvarint(), 0));
  const { uncompressSync } = load("snappy");
  return Buffer.concat(blocks.map((block) => uncompressSync(block, { asBuffer: true }) as Buffer));
}

const LZ4_MAGIC = 0x184d2204;
const Lz4Flag = { independentBlocks: 0x20, blockChecksums: 0x10, contentSize: 0x08, contentChecksum: 0x04 } as const;
const LZ4_STORED_BLOCK = 2 ** 31;
const LZ4_BEST_RATIO = 255;

function lz4(bytes: Buffer): Buffer {
  const reader = new Reader(bytes);
  if (littleEndian(reader, 4) !== LZ4_MAGIC) throw new Error("it is not a frame");
  const flags = reader.int8();
  if (!(flags & Lz4Flag.independentBlocks)) throw new Error("its blocks are linked, which Java consumers cannot read");
  const maxBlockBytes = 256 * 4 ** ((reader.int8() >> 4) & 7);
  reader.skip(flags & Lz4Flag.contentSize ? 9 : 1);
  let mostBytes = 0;
  for (let header; (header = littleEndian(reader, 4)) !== 0;) {
    const size = header % LZ4_STORED_BLOCK;
    mostBytes += header >= LZ4_STORED_BLOCK ? size : Math.min(maxBlockBytes, size * LZ4_BEST_RATIO);
    reader.skip(size + (flags & Lz4Flag.blockChecksums ? 4 : 0));
  }
  if (reader.remaining !== (flags & Lz4Flag.contentChecksum ? 4 : 0)) throw new Error("the frame ends wrongly");
  checkSize(mostBytes);
  return load("lz4-napi").decompressFrameSync(bytes);
}

const ZSTD_MAGIC = 0xfd2fb528;
const ZstdFlag = { singleSegment: 0x20, checksum: 0x04, dictionary: 0x03 } as const;
const ZstdBlock = { repeatedByte: 1, compressed: 2, maxBytes: 128 << 10 } as const;

/** Reads one frame, and gives it a header that asks for no more memory than its blocks can fill. */
function zstdFrame(reader: Reader): { parts: Buffer[]; mostBytes: number } {
  const magic = reader.bytes(4);
  if (magic.readUInt32LE() !== ZSTD_MAGIC) throw new Error("it is not a frame");
  const flags = littleEndian(reader, 1);
  if (flags & ZstdFlag.dictionary) throw new Error("it needs a dictionary");
  const declaredWindow = flags & ZstdFlag.singleSegment ? 0xff : littleEndian(reader, 1);
  reader.skip(flags >> 6 ? 2 ** (flags >> 6) : flags & ZstdFlag.singleSegment ? 1 : 0);
  const start = reader.position;
  // The limit counts every block as full, which also caps their number: the decoder shifts its window for each block.
  let [mostBytes, windowBytes] = [0, 0];
  for (let last = false; !last; mostBytes += ZstdBlock.maxBytes) {
    const header = littleEndian(reader, 3);
    const [type, size] = [(header >> 1) & 3, header >> 3];
    if (size > ZstdBlock.maxBytes) throw new Error("a block is too large");
    reader.skip(type === ZstdBlock.repeatedByte ? 1 : size);
    windowBytes += type === ZstdBlock.compressed ? ZstdBlock.maxBytes : size;
    last = (header & 1) === 1;
  }
  const blocks = reader.buffer.subarray(start, reader.position);
  reader.skip(flags & ZstdFlag.checksum ? 4 : 0);
  // The top five bits of this byte give the window as a power of two, from 1 KiB.
  const window = Math.min(declaredWindow, Math.max(0, Math.ceil(Math.log2(windowBytes)) - 10) << 3);
  return { parts: [magic, Buffer.of(0, window), blocks], mostBytes };
}

function zstd(bytes: Buffer): Buffer {
  const parts: Buffer[] = [];
  let mostBytes = 0;
  for (const reader = new Reader(bytes); reader.remaining > 0;) {
    const frame = zstdFrame(reader);
    parts.push(...frame.parts);
    checkSize((mostBytes += frame.mostBytes));
  }
  const { buffer, byteOffset, length } = load("fzstd").decompress(Buffer.concat(parts));
  return Buffer.from(buffer, byteOffset, length);
}

const gzip = (bytes: Buffer): Buffer => gunzipSync(bytes, { maxOutputLength: MAX_DECOMPRESSED_BYTES });

const DECOMPRESSORS = { gzip, snappy, lz4, zstd } as const;

/** Throws a `MalformedError` for damaged input, and for input that would expand past the limit. */
export function decompress(codec: number, bytes: Buffer): Buffer {
  const name = CODECS[codec];
  if (name === "none") return bytes;
  if (name === undefined) throw new MalformedError(`there is no compression codec ${codec}`);
  try {
    return DECOMPRESSORS[name](bytes);
  } catch (error) {
    throw new MalformedError(`${name} data cannot be read: ${(error as Error).message}`);
  }
}

// Kafka's default for compression.zstd.level.
const ZSTD_LEVEL = 3;

const XERIAL_VERSIONS = Buffer.from("0000000100000001", "hex");
const XERIAL_BLOCK_BYTES = 32 << 10;

/** The blocks are framed as in Java, so that a batch has the size that it would have on Kafka. */
function toSnappy(bytes: Buffer): Buffer {
  const parts: Buffer[] = [XERIAL_MAGIC, XERIAL_VERSIONS];
  for (let at = 0; at < bytes.length; at += XERIAL_BLOCK_BYTES) {
    const [length, block] = [Buffer.alloc(4), load("snappy").compressSync(bytes.subarray(at, at + XERIAL_BLOCK_BYTES))];
    length.writeInt32BE(block.length);
    parts.push(length, block);
  }
  return Buffer.concat(parts);
}

const COMPRESSORS: Record<Codec, (bytes: Buffer, level?: number) => Buffer> = {
  none: (bytes) => bytes,
  gzip: (bytes, level) => gzipSync(bytes, { level }),
  snappy: toSnappy,
  lz4: (bytes) => load("lz4-napi").compressFrameSync(bytes),
  zstd: (bytes, level = ZSTD_LEVEL) => new (load("@toondepauw/node-zstd").Encoder)(level).encodeSync(bytes),
};

/** Only gzip and zstd take a level. */
export const compress = (codec: Codec, bytes: Buffer, level?: number): Buffer => COMPRESSORS[codec](bytes, level);

import { gunzipSync } from "node:zlib";
import { MalformedError } from "../wire/reader.ts";

/** By their number in a batch's attributes. */
export const CODECS = ["none", "gzip", "snappy", "lz4", "zstd"] as const;

export const MAX_DECOMPRESSED_BYTES = 64 << 20;

/** Throws a `MalformedError` for damaged input, and for input that would expand past the limit. */
export function decompress(codec: number, bytes: Buffer): Buffer {
  if (CODECS[codec] === "none") return bytes;
  if (CODECS[codec] !== "gzip") throw new MalformedError(`compression codec ${codec} is not supported`);
  try {
    return gunzipSync(bytes, { maxOutputLength: MAX_DECOMPRESSED_BYTES });
  } catch (error) {
    throw new MalformedError(`gzip data is damaged or too large: ${(error as Error).message}`);
  }
}

// Stands in for @node-rs/crc32, which is native code.
import { buf } from "crc-32/crc32c.js";

export const crc32c = (bytes: Uint8Array): number => buf(bytes) >>> 0;

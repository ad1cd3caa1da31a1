// Small files that carry their own checksum: snapshots, the high watermarks, and the mark of a clean shutdown.
import { crc32c } from "@node-rs/crc32";
import type { Disk } from "@tidemark/runtime";
import { Packr } from "msgpackr";

const CRC_BYTES = 4;
// The files hold plain MessagePack, so that any tool can read them.
const packr = new Packr({ useRecords: false });

/** Replaces a small file with a CRC-32C and a MessagePack value. */
export function writeChecked(disk: Disk, path: string, value: unknown, options?: { durable: boolean }): void {
  const bytes = Buffer.concat([Buffer.alloc(CRC_BYTES), packr.pack(value)]);
  bytes.writeUInt32BE(crc32c(bytes.subarray(CRC_BYTES)));
  disk.writeFile(path, bytes, options);
}

/** A damaged file reads as a missing one. That is safe, because these files hold only what can be worked out again. */
export function readChecked<T>(disk: Disk, path: string): T | undefined {
  const bytes = disk.readFile(path);
  if (bytes === undefined || bytes.length <= CRC_BYTES) return undefined;
  const body = bytes.subarray(CRC_BYTES);
  return bytes.readUInt32BE() === crc32c(body) ? (packr.unpack(body) as T) : undefined;
}

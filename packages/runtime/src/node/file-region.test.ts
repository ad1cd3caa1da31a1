import { randomBytes } from "node:crypto";
import { appendFileSync, mkdtempSync, rmSync, statSync, utimesSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { nodeDisk } from "./disk.ts";
import { canSendfile } from "./sendfile.ts";
import { nodeNetwork } from "./network.ts";

const LIMITS = { maxFrameBytes: 1 << 20, maxPartialBytes: 1 << 20, maxConnections: 1 };
// More than the kernel holds for a reader that has stopped.
const STORED = randomBytes(24 << 20);

function storedFile() {
  const dir = mkdtempSync(join(tmpdir(), "tidemark-region-"));
  const [disk, path] = [nodeDisk(), join(dir, "file")];
  const file = disk.open(path);
  file.append([STORED]);
  onTestFinished(() => {
    file.close();
    rmSync(dir, { recursive: true });
  });
  return { disk, path, file };
}

async function connected() {
  let accept, received, drained;
  const accepted = new Promise((resolve) => (accept = resolve));
  const listener = await nodeNetwork.listen({ host: "127.0.0.1", port: 0 }, LIMITS, accept);
  onTestFinished(() => listener.close());
  const reader = await nodeNetwork.connect(listener.address, { timeoutMs: 10_000 });
  const sender = await accepted;
  sender.on({ frame() {}, drain: () => drained?.(), close() {} });
  reader.on({ frame: (frame) => received(frame), close: () => received?.("closed") });
  return {
    sender,
    nextFrame: () => new Promise((resolve) => (received = resolve)),
    nextDrain: () => new Promise((resolve) => (drained = resolve)),
  };
}

describe.runIf(process.platform === "linux")("regions of a file", () => {
  test("can be sent with sendfile", () => expect(canSendfile()).toBe(true));

  test("arrive in order among the other parts of a frame", async () => {
    const [{ file }, { sender, nextFrame }] = [storedFile(), await connected()];
    const part = fc.tuple(fc.boolean(), fc.nat(1 << 20), fc.constantFrom(1, 100, 4097, 300_000, 5 << 20));
    const property = fc.asyncProperty(fc.array(part, { maxLength: 5 }), async (parts) => {
      const bytes = parts.map(([, from, length]) => STORED.subarray(from, from + length));
      sender.send(parts.map(([isRegion, from, length], at) => (isRegion ? file.region(from, length) : bytes[at])));
      expect((await nextFrame()).equals(Buffer.concat(bytes))).toBe(true);
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });

  test.each([
    ["left alone", () => {}],
    [
      "truncated and written again",
      ({ file }) => {
        file.truncate(0);
        file.append([Buffer.alloc(STORED.length)]);
      },
    ],
    [
      "closed and replaced",
      ({ disk, file, path }) => {
        file.close();
        disk.writeFile(path, Buffer.alloc(STORED.length));
      },
    ],
  ])("hold back a sender, and arrive as they were, if the file is then %s", async (_, change) => {
    const [stored, { sender, nextFrame, nextDrain }] = [storedFile(), await connected()];
    sender.send([stored.file.region(0, STORED.length)]);
    expect(sender.congested()).toBe(true);
    await new Promise(setImmediate);
    change(stored);
    const [frame] = await Promise.all([nextFrame(), nextDrain()]);
    expect(frame.equals(STORED)).toBe(true);
    expect(sender.congested()).toBe(false);
  });

  test.each([
    ["grown", (path) => appendFileSync(path, "more")],
    ["written", (path) => utimesSync(path, new Date(), new Date(statSync(path).mtimeMs + 60_000))],
  ])("are not given once something else has %s it", (_, change) => {
    const { file, path } = storedFile();
    expect(file.region(5, 3).read()).toEqual(STORED.subarray(5, 8));
    change(path);
    expect(file.region(5, 3)).toBeUndefined();
  });
});

import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { nodeNetwork } from "./network.ts";

const LIMITS = { maxFrameBytes: 1 << 20, maxPartialBytes: 1 << 20, maxConnections: 1 };

test("a frame arrives as its parts in order, whether or not they lie side by side in memory", async () => {
  const listener = await nodeNetwork.listen({ host: "127.0.0.1", port: 0 }, LIMITS, (peer) =>
    peer.on({ frame: (frame) => peer.send([frame]), close() {} }),
  );
  onTestFinished(() => listener.close());
  const socket = await nodeNetwork.connect(listener.address, { timeoutMs: 10_000 });
  let echoed;
  socket.on({ frame: (frame) => echoed(frame), close() {} });

  const sources = [1, 2].map((step) => Buffer.from(Array.from({ length: 20_000 }, (_, at) => (at * step) % 251)));
  const part = fc
    .tuple(fc.constantFrom(...sources), fc.nat(3), fc.nat(2))
    .map(([source, from, length]) => source.subarray(3000 * from, 3000 * (from + length)));
  const property = fc.asyncProperty(fc.array(part, { maxLength: 12 }), async (parts) => {
    socket.send(parts);
    const frame = await new Promise((resolve) => (echoed = resolve));
    expect(frame.equals(Buffer.concat(parts))).toBe(true);
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

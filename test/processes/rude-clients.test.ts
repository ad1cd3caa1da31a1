// What the simulator cannot see: real sockets, held by clients that misbehave.
import { once } from "node:events";
import net from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { Producer } from "@tidemark/client";
import { encodeRequest, Fetch, Metadata } from "@tidemark/protocol";
import { parseAddress } from "@tidemark/runtime";
import { nodeEnvironment } from "@tidemark/runtime/node";
import { PATIENTLY, scratchFolder, up } from "../support/command.ts";

const HEADER = { correlationId: 1, clientId: null };

function int32(value) {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32BE(value);
  return bytes;
}

const frame = (parts) => Buffer.concat([int32(Buffer.concat(parts).length), ...parts]);

test("rude clients are refused or held back, and a polite one is served throughout", async () => {
  const limits = ["queued.max.request.bytes=8000000", "max.connections=1100", "broker.session.timeout.ms=60000"];
  const { status } = await up(scratchFolder(), "--brokers", 1, "--port", 0, ...limits.flatMap((one) => ["--set", one]));
  const producer = new Producer(nodeEnvironment(), { bootstrapServers: status.bootstrapServers });
  onTestFinished(() => producer.close({ force: true }));
  let written = 0;
  const isServed = async () =>
    expect((await producer.send({ topic: "t", value: Buffer.alloc(900_000) })).offset).toBe(written++);
  const connect = async () => {
    const socket = net.connect(parseAddress(status.bootstrapServers)).on("error", () => {});
    onTestFinished(() => void socket.destroy());
    await once(socket, "connect");
    return socket;
  };
  const closed = (sockets) => sockets.filter((socket) => socket.closed).length;
  await isServed();

  const hugeArray = [...encodeRequest(Metadata, { ...HEADER, version: 1 }, { topics: [] })].map((part) =>
    part.subarray(0, -4),
  );
  const unknownApi = Buffer.from([0x7f, 0, 0, 0, 0, 0, 0, 1, 0xff, 0xff]);
  for (const bytes of [
    int32(2 ** 31 - 1),
    int32(-5),
    int32(0),
    frame([...hugeArray, int32(2 ** 31 - 1)]),
    frame([unknownApi]),
  ]) {
    const socket = (await connect()).resume();
    socket.write(bytes);
    await expect.poll(() => socket.closed, PATIENTLY).toBe(true);
  }
  await isServed();

  const halfSent = await Promise.all(Array.from({ length: 10 }, connect));
  for (const socket of halfSent) socket.resume().write(Buffer.concat([int32(50_000_000), Buffer.alloc(3_000_000)]));
  await expect.poll(() => closed(halfSent), PATIENTLY).toBeGreaterThanOrEqual(8);
  await isServed();

  const topics = [{ name: "t", partitions: [{ index: 0, fetchOffset: 0, maxBytes: 1 }] }];
  const request = frame(
    encodeRequest(Fetch, { ...HEADER, version: 4 }, { maxWaitMs: 0, minBytes: 1, maxBytes: 1, topics }),
  );
  const fetchesAnswered = async () => {
    const metrics = await (await fetch(status.brokers[0].metrics)).text();
    return Number(/_count\{request="Fetch\w*"\} (\d+)/.exec(metrics)?.[1] ?? 0);
  };
  expect(await fetchesAnswered()).toBe(0);
  const deaf = await connect();
  deaf.write(Buffer.concat(Array.from({ length: 200 }, () => request)));
  await expect.poll(fetchesAnswered, PATIENTLY).toBeGreaterThan(0);
  await isServed();
  expect(await fetchesAnswered()).toBeLessThan(50);
  deaf.resume();
  await expect.poll(fetchesAnswered, PATIENTLY).toBe(200);

  const idle = [];
  while (idle.length < 1000) idle.push((await connect()).resume());
  await isServed();
  expect(closed(idle)).toBe(0);
  while (idle.length < 1150) idle.push((await connect()).resume());
  await expect.poll(() => closed(idle), PATIENTLY).toBeGreaterThanOrEqual(50);
  await isServed();
});

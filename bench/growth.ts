// `tidemark up` alone and on its own settings, at its usual size and at ten times that.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { Connection } from "@tidemark/client";
import type { ClusterEvent } from "@tidemark/metadata";
import { buildBatch, errorName, Produce, SEGMENT_SUFFIX } from "@tidemark/protocol";
import { parseAddress } from "@tidemark/runtime";
import { Figures } from "./figures.ts";
import { kcat, startPerfTests, timed, type Generator } from "./generators.ts";
import { coresUsed, takePeakMiB, untilQuiet } from "./processes.ts";
import { env, expectStored, startTidemark, withTopic, type System } from "./systems.ts";

type Size = "ten times" | "usual";
const USUAL_RECORDS = 2_400_000;
const ROUNDS = 3;

const logBytes = (dir: string): number =>
  readdirSync(dir, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(SEGMENT_SUFFIX))
    .reduce((sum, name) => sum + statSync(join(dir, name)).size, 0);

/** The megabytes that broker 1 scans when it starts after `end`. */
async function scannedAfter(system: System, end: () => unknown): Promise<number> {
  const since = Date.now();
  await end();
  await system.start(1);
  const lines = readFileSync(join(system.dir, "events.jsonl"), "utf8").trim().split("\n");
  const events = lines.map((line): ClusterEvent => JSON.parse(line)).filter(({ time }) => time >= since);
  return events.reduce((sum, event) => sum + (event.kind === "log-recovered" ? event.scannedBytes : 0), 0) / 1e6;
}

/** Writes 24 million records in ten parts, and compares the first parts with the last. */
function longLog(system: System, figures: Figures<Size>): Promise<Record<string, number>> {
  // The segments are small, since a log's recovery point moves when a segment rolls.
  const config = { "segment.bytes": String(32 << 20) };
  const load = { bootstrapServers: system.bootstrapServers, records: USUAL_RECORDS, recordBytes: 100 };
  return withTopic(system, { partitions: 12, config }, async (topic, admin) => {
    const brokers = [1, 2, 3].map((id) => system.brokerPid(id));
    for (let part = 0; part < 10; part++) {
      takePeakMiB(brokers);
      const seconds = await kcat.produce({ ...load, topic });
      const size = part < ROUNDS ? "usual" : part >= 10 - ROUNDS ? "ten times" : undefined;
      if (size) figures.add("24 million records: records/s", size, USUAL_RECORDS / seconds);
      if (size) figures.add("24 million records: brokers' memory, MiB", size, takePeakMiB(brokers));
    }
    await expectStored(admin, topic, 10 * USUAL_RECORDS);
    return {
      "log of one broker, MB": logBytes(join(system.dir, "broker-1")) / 1e6,
      "scanned at a start after kill -9, MB": await scannedAfter(system, () => process.kill(brokers[0]!, "SIGKILL")),
      "scanned at a start after a controlled shutdown, MB": await scannedAfter(system, () => system.stop(1)),
    };
  });
}

function manyPartitions(system: System, generator: Generator, size: Size, figures: Figures<Size>): Promise<void> {
  return withTopic(system, { partitions: size === "usual" ? 100 : 1000 }, async (topic, admin) => {
    const load = { bootstrapServers: system.bootstrapServers, topic, records: USUAL_RECORDS, recordBytes: 100 };
    await generator.produce(load);
    for (let round = 0; round < ROUNDS; round++) {
      figures.add("1,000 partitions: records/s", size, USUAL_RECORDS / (await generator.produce(load)));
    }
    await expectStored(admin, topic, (1 + ROUNDS) * USUAL_RECORDS);
    await untilQuiet(system.pids());
    for (let round = 0; round < ROUNDS; round++) {
      figures.add("1,000 partitions: idle cluster, % of a core", size, 100 * (await coresUsed(system.pids(), 5000)));
    }
  });
}

/** Every connection keeps one batch of 150 records in flight. */
function manyConnections(system: System, count: number): Promise<number> {
  const batch = buildBatch(Array.from({ length: 150 }, () => ({ timestamp: Date.now(), value: Buffer.alloc(100) })));
  const brokers = system.bootstrapServers.split(",").map((address) => parseAddress(address));
  return withTopic(system, { partitions: 12 }, async (topic, admin) => {
    const open = (at: number) => Connection.open(env, brokers[at % 3]!, { timeoutMs: 10_000, clientId: "bench" });
    const connections = await Promise.all(Array.from({ length: count }, (_, at) => open(at)));
    const write = async (connection: Connection, at: number): Promise<void> => {
      const topics = [{ name: topic, partitions: [{ index: at % 12, records: batch }] }];
      for (let sent = 0; sent < USUAL_RECORDS / count; sent += 150) {
        const response = await connection.request(Produce, { acks: -1, timeoutMs: 30_000, topics }, 60_000);
        const { errorCode } = response.topics[0]!.partitions[0]!;
        if (errorCode !== 0) throw new Error(`A write failed with ${errorName(errorCode)}`);
      }
      connection.close();
    };
    const seconds = await timed(() => Promise.all(connections.map(write)));
    await expectStored(admin, topic, USUAL_RECORDS);
    return USUAL_RECORDS / seconds;
  });
}

export async function growth(): Promise<{ figures: Figures<Size>; restart: Record<string, number> }> {
  const figures = new Figures<Size>(["ten times", "usual"]);
  const perfTests = await startPerfTests();
  const system = await startTidemark({});
  try {
    await manyConnections(system, 50);
    for (let round = 0; round < ROUNDS; round++) {
      figures.add("500 connections: records/s", "usual", await manyConnections(system, 50));
      figures.add("500 connections: records/s", "ten times", await manyConnections(system, 500));
    }
    for (const size of ["usual", "ten times"] as const) await manyPartitions(system, perfTests, size, figures);
    return { figures, restart: await longLog(system, figures) };
  } finally {
    perfTests.close();
    await system.close();
  }
}

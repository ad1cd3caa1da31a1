// One broker compacts a partition of 1 GiB, with more keys than its cleaner's memory holds.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Connection } from "@tidemark/client";
import { ReplicaFiles } from "@tidemark/cluster";
import type { ClusterEvent } from "@tidemark/metadata";
import { ApiVersions, buildBatch, errorName, Produce } from "@tidemark/protocol";
import { parseAddress } from "@tidemark/runtime";
import { coresUsed, takePeakMiB } from "./processes.ts";
import { env, startTidemark, withTopic, type System } from "./systems.ts";

const KEYS = 2_000_000;
const RECORDS_PER_BATCH = 1000;
const VALUE = Buffer.alloc(100, "v");
const PROBE_MS = 20;

const connect = (system: System): Promise<Connection> =>
  Connection.open(env, parseAddress(system.bootstrapServers.split(",")[0]!), { timeoutMs: 10_000, clientId: "bench" });

function events({ dir }: System): ClusterEvent[] {
  return readFileSync(join(dir, "events.jsonl"), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

/** Writes until the first segment, of 1 GiB, has rolled. Returns how many records that took. */
async function fillSegment(connection: Connection, topic: string): Promise<number> {
  let written = 0;
  for (let bytes = 0; bytes <= 2 ** 30;) {
    const timestamp = Date.now();
    // A prime stride spreads each batch over the keys.
    const record = () => ({ timestamp, key: `key-${(written++ * 7919) % KEYS}`, value: VALUE });
    const records = buildBatch(Array.from({ length: RECORDS_PER_BATCH }, record));
    bytes += records.length;
    const topics = [{ name: topic, partitions: [{ index: 0, records }] }];
    const response = await connection.request(Produce, { acks: -1, timeoutMs: 30_000, topics }, 60_000);
    const { errorCode } = response.topics[0]!.partitions[0]!;
    if (errorCode !== 0) throw new Error(`A write failed with ${errorName(errorCode)}`);
  }
  return written;
}

/** Heartbeats wait for the same thread as requests do, so none was later than the slowest of these requests. */
async function longestWaitMs(connection: Connection, isDone: () => boolean): Promise<number> {
  let longest = 0;
  for (; !isDone(); await sleep(PROBE_MS)) {
    const sentAt = performance.now();
    await connection.request(ApiVersions, {}, 60_000);
    longest = Math.max(longest, performance.now() - sentAt);
  }
  return longest;
}

export async function compaction(): Promise<Record<string, number>> {
  const system = await startTidemark({ "log.cleaner.backoff.ms": "100" });
  const config = { "min.cleanable.dirty.ratio": "0", "min.insync.replicas": "1" };
  try {
    return await withTopic(system, { partitions: 1, replicas: 1, config }, async (topic, admin) => {
      const [connection, pids] = [await connect(system), [system.brokerPid(1)]];
      const records = await fillSegment(connection, topic);
      const memoryBefore = takePeakMiB(pids);
      const startedAt = Date.now();
      await admin.alterConfig(topic, { "cleanup.policy": "compact" });

      const swaps = () => events(system).filter(({ kind }) => kind === "log-compacted");
      let isDone = false;
      const longestWait = longestWaitMs(connection, () => isDone);
      while (!isDone) isDone = (await coresUsed(pids, 5000)) < 0.05 && swaps().length > 0;
      const figures = {
        "records before": records,
        seconds: (swaps().at(-1)!.time - startedAt) / 1000,
        passes: swaps().length,
        "broker's peak memory while written to, MiB": memoryBefore,
        "broker's peak memory while compacting, MiB": takePeakMiB(pids),
        "longest wait for an answer, ms": await longestWait,
        "brokers fenced": events(system).filter(({ kind }) => kind === "broker-fenced").length,
      };
      connection.close();

      const files = new ReplicaFiles(
        { broker: 1, disk: env.disk, dir: join(system.dir, "broker-1") },
        { topic, partition: 0 },
      );
      let left = 0;
      for (const { header } of files.batches()) left += header.recordCount;
      if (left !== KEYS + RECORDS_PER_BATCH) throw new Error(`Compaction left ${left} records of ${KEYS} keys`);
      return figures;
    });
  } finally {
    await system.close();
  }
}

// The same batches are written to tidemark and to Apache Kafka, compacted, and fetched.
import { Admin, Connection } from "@tidemark/client";
import type { Cluster } from "@tidemark/cluster";
import { processClusters } from "@tidemark/cluster/node";
import { BatchBuilder, decodeRecords, EARLIEST_TIMESTAMP, errorName, Fetch, ListOffsets } from "@tidemark/protocol";
import {
  Metadata,
  Produce,
  readBatchHeader,
  splitBatches,
  type Codec,
  type ProducerSequence,
} from "@tidemark/protocol";
import { parseAddress } from "@tidemark/runtime";
import { expect, onTestFinished, test } from "vitest";
import { KRAFT, ZOOKEEPER } from "./support/flavours.ts";
import { SharedKafka } from "./support/shared-kafka.ts";

const PATIENTLY = { timeout: 60_000, interval: 100 };
const START = Date.now() - 600_000;
const SETTINGS = { "log.cleaner.backoff.ms": "100", "log.retention.check.interval.ms": "200" };

/** One partition on one broker. Each batch is a second later than the last, and so rolls a segment. */
async function partition(cluster: Cluster, topic: string, config: Record<string, string>) {
  const admin = new Admin(cluster.env, { bootstrapServers: cluster.bootstrapServers });
  const address = parseAddress(cluster.bootstrapServers);
  const connection = await Connection.open(cluster.env, address, { clientId: "test", timeoutMs: 10_000 });
  onTestFinished(() => (connection.close(), admin.close()));
  await admin.createTopic(topic, {
    assignment: [[1]],
    config: { "segment.ms": "500", "min.cleanable.dirty.ratio": "0", ...config },
  });
  const ask = async (api, request, wanted) => {
    const topics = [{ name: topic, partitions: [{ index: 0, ...wanted }] }];
    return (await connection.request(api, { ...request, topics }, 30_000)).topics[0].partitions[0];
  };
  await expect.poll(async () => (await ask(ListOffsets, {}, { timestamp: -1 })).errorCode, PATIENTLY).toBe(0);
  // Under ZooKeeper a broker may lead a partition before its metadata has the topic, and until then refuses writes.
  const known = async () =>
    (await connection.request(Metadata, { topics: null }, 30_000)).topics.map(({ name }) => name);
  await expect.poll(known, PATIENTLY).toContain(topic);
  let batches = 0;
  return {
    compact: () => admin.alterConfig(topic, { "cleanup.policy": "compact" }),
    offsetAt: async (timestamp: number) => (await ask(ListOffsets, {}, { timestamp })).offset,

    /** In "a1 b- ?2", key a gets the value 1, key b a tombstone, and the last record has no key. */
    async write(
      words: string,
      options: { codec?: Codec; sequence?: ProducerSequence; time?: number; error?: string } = {},
    ) {
      const [builder, time] = [new BatchBuilder(), START + 1000 * batches++];
      for (const [index, [key, value]] of words.split(" ").entries()) {
        const record = { key: key === "?" ? null : key, value: value === "-" ? null : value };
        builder.add({ ...record, timestamp: options.time ?? time + index, headers: [{ key: "h", value }] });
      }
      const records = builder.finish(options.sequence, options.codec);
      const { errorCode } = await ask(Produce, { acks: -1, timeoutMs: 10_000 }, { records });
      expect(errorName(errorCode), words).toBe(options.error ?? "NONE");
    },

    async fetch(fetchOffset = 0) {
      const found = [];
      for (;;) {
        const limit = { maxBytes: 1 << 20 };
        const { records } = await ask(Fetch, { maxWaitMs: 0, minBytes: 0, ...limit }, { fetchOffset, ...limit });
        if (records.length === 0) return found;
        for (const batch of splitBatches(records)) {
          const { baseOffset, lastOffset, attributes, maxTimestamp, producerId, baseSequence } = readBatchHeader(batch);
          const kept = decodeRecords(batch).map(
            ({ offset, key, value, timestamp, headers }) =>
              `${offset}:${String(key)}${String(value ?? "-")} ${timestamp - START} ${String(headers[0].value)}`,
          );
          found.push({ baseOffset, lastOffset, attributes, maxTimestamp, producerId, baseSequence, kept });
          fetchOffset = lastOffset + 1;
        }
      }
    },
  };
}

async function compactOn(cluster: Cluster) {
  const table = await partition(cluster, "table", { "delete.retention.ms": "0" });
  const holds = async (word: string) => JSON.stringify(await table.fetch()).includes(word);
  await table.write("a1 b1");
  await table.write("?1 c1");
  await table.write("a2 b2", { sequence: { producerId: 7, producerEpoch: 0, baseSequence: 0 } });
  for (const codec of ["gzip", "snappy", "lz4", "zstd"] as const) await table.write(`a3 ${codec[0]}1 b3`, { codec });
  await table.write("a4 c- d1");
  await table.write("x1");
  await table.compact();
  await expect.poll(() => holds("c1"), PATIENTLY).toBe(false);
  await expect
    .poll(async () => (await table.fetch()).some(({ attributes }) => attributes & 0x40), PATIENTLY)
    .toBe(true);
  const firstPass = await table.fetch();
  const answers = {
    fromGap: (await table.fetch(2))[0].baseOffset,
    byTime: [await table.offsetAt(START), await table.offsetAt(START + 3002), await table.offsetAt(START + 7000)],
    logStart: await table.offsetAt(EARLIEST_TIMESTAMP),
  };
  await table.write("?2", { error: "INVALID_RECORD" });
  await table.write("x2");
  await expect.poll(() => holds("c-"), PATIENTLY).toBe(false);

  const untimed = await partition(cluster, "untimed", { "retention.ms": "1000" });
  await untimed.write("a1", { time: -1 });
  await expect.poll(() => untimed.offsetAt(EARLIEST_TIMESTAMP), PATIENTLY).toBe(1);
  return { firstPass, answers, secondPass: await table.fetch() };
}

test.for([
  ["current", KRAFT],
  ["classic", ZOOKEEPER],
] as const)("%s Kafka compacts the same batches to the same result", async ([, flavour]) => {
  const shared = new SharedKafka();
  onTestFinished(() => shared.close());
  const ours = await processClusters({ brokers: 1, settings: SETTINGS });
  onTestFinished(() => ours.close());
  const theirs = await shared.clusters(flavour)({
    brokers: 1,
    settings: { ...SETTINGS, "log.cleaner.enable": "true" },
  });
  const [tidemark, kafka] = [await compactOn(ours), await compactOn(theirs)];

  expect(tidemark).toEqual(kafka);
});

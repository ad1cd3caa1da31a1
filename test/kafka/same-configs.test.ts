// One broker's file, given to both systems. They must describe the same configs, and act on them in the same way.
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Admin, Connection } from "@tidemark/client";
import { BASE_SETTINGS } from "@tidemark/cluster";
import { actingConfigs, serverConfigs, topicConfigs } from "@tidemark/metadata";
import * as kafka from "@tidemark/protocol";
import { parseAddress } from "@tidemark/runtime";
import { nodeEnvironment } from "@tidemark/runtime/node";
import { PATIENTLY, scratchFolder, up } from "../support/command.ts";
import { KRAFT, ZOOKEEPER } from "./support/flavours.ts";
import { SMALL_JVM } from "./support/jvm.ts";
import { KafkaCluster } from "./support/kafka-cluster.ts";

/** The file sets every config whose default differs by design. docs/kafka-differences.md lists those defaults. */
const FILE = {
  ...BASE_SETTINGS,
  "max.connections": "5000",
  "queued.max.request.bytes": "209715200",
  "offsets.topic.segment.bytes": "2097152",
  "transaction.state.log.segment.bytes": "3145728",
  "log.message.timestamp.after.max.ms": "7200000",
  "offsets.topic.replication.factor": "1",
  "transaction.state.log.replication.factor": "1",
  "transaction.state.log.min.isr": "2",
  "unclean.leader.election.enable": "true",
  "compression.type": "lz4",
  "compression.zstd.level": "7",
  "log.cleanup.policy": "delete",
  "log.cleaner.backoff.ms": "200",
  "log.retention.check.interval.ms": "600000",
  "log.retention.hours": "3",
  "log.retention.minutes": "90",
  "log.retention.bytes": "123456789",
  "log.roll.hours": "2",
  "log.roll.jitter.ms": "1000",
  "log.segment.bytes": "4194304",
  "log.index.size.max.bytes": "120000",
  "log.flush.interval.messages": "1000",
  "log.flush.scheduler.interval.ms": "4000",
  "log.cleaner.min.cleanable.ratio": "0.25",
  "log.cleaner.max.compaction.lag.ms": "86400000",
  "message.max.bytes": "2000",
  "producer.id.expiration.check.interval.ms": "30000",
  // Kafka reads none of these.
  "retention.ms": "1",
  "flush.messages": "1",
  port: "1",
  "confluent.balancer.enable": "false",
  acks: "0",
};

const TOPICS = ["plain", "own", kafka.OFFSETS_TOPIC, kafka.TRANSACTION_TOPIC];
const ONLY_OURS = ["replica.lag.time.max.ms", "replica.truncation.policy"];
const timeoutMs = 30_000;
const env = nodeEnvironment();

async function observe(server: string) {
  const admin = new Admin(env, { bootstrapServers: server });
  const connection = await Connection.open(env, parseAddress(server), { clientId: "raw", timeoutMs });
  onTestFinished(() => admin.close());
  onTestFinished(() => connection.close());
  const ask = (api, request, version?) => connection.request(api, request, timeoutMs, version);
  const create = (name, config = {}) =>
    admin.createTopic(name, { assignment: [[1]], config }).then(() => admin.listOffsets(name));
  const codeOf = (call) =>
    call.then(
      () => "NONE",
      ({ code }) => code,
    );

  await create("plain");
  await create("own", { "retention.ms": 5000, "compression.type": "uncompressed", "flush.ms": 9 });
  for (const keyType of [kafka.CoordinatorType.group, kafka.CoordinatorType.transaction]) {
    await expect
      .poll(async () => (await ask(kafka.FindCoordinator, { key: "k", keyType }, 3)).errorCode, PATIENTLY)
      .toBe(0);
  }
  const configs = { broker: await admin.describeConfig(1) };
  for (const topic of TOPICS) configs[topic] = await admin.describeConfig(topic);

  const fetch = async (name, version?) => {
    const topics = [{ name, partitions: [{ index: 0, fetchOffset: 0, maxBytes: 99_999 }] }];
    return (await ask(kafka.Fetch, { maxWaitMs: 0, minBytes: 0, maxBytes: 99_999, topics }, version)).topics[0]
      .partitions[0];
  };
  const produce = async (name, codec, bytes) => {
    const batch = kafka.buildBatch([{ timestamp: Date.now(), key: "k", value: "a".repeat(bytes) }]);
    const topics = [{ name, partitions: [{ index: 0, records: kafka.recompressBatch(batch, codec) }] }];
    return kafka.errorName(
      (await ask(kafka.Produce, { acks: 1, timeoutMs, topics })).topics[0].partitions[0].errorCode,
    );
  };
  const acts = {};
  for (const type of ["producer", "uncompressed", "gzip", "snappy", "lz4", "zstd"]) {
    await create(type, { "compression.type": type });
    // Under ZooKeeper a leader lists offsets a moment before it takes writes. This batch is too large to be stored.
    await expect.poll(() => produce(type, "none", 5000), PATIENTLY).toBe("MESSAGE_TOO_LARGE");
    const answers = [await produce(type, "none", 1000), await produce(type, "gzip", 5000)];
    const batches = kafka.splitBatches((await fetch(type)).records).map((batch) => kafka.readBatchHeader(batch));
    const codecs = batches.map(({ attributes }) => kafka.CODECS[attributes & kafka.BatchAttribute.codec]);
    acts[`a topic of ${type}`] = { answers, codecs, oldFetch: kafka.errorName((await fetch(type, 9)).errorCode) };
  }
  // The file has the cleaner run often, and the retention check seldom.
  await create("both", { "cleanup.policy": "compact,delete", "retention.ms": 1 });
  await expect.poll(() => produce("both", "none", 1), PATIENTLY).toBe("NONE");
  await expect.poll(async () => (await admin.listOffsets("both", "earliest"))[0].offset, { timeout: 15_000 }).toBe(1);
  acts["lags that cross"] = await codeOf(create("crossed", { "min.compaction.lag.ms": 2, "max.compaction.lag.ms": 1 }));
  const takeId = async () => {
    // Under ZooKeeper the controller is a broker too, and may be the coordinator.
    const found = await ask(kafka.FindCoordinator, { key: "k", keyType: kafka.CoordinatorType.transaction }, 3);
    const coordinator = await Connection.open(env, found, { clientId: "raw", timeoutMs });
    const request = { transactionalId: "k", transactionTimeoutMs: timeoutMs };
    const { errorCode } = await coordinator
      .request(kafka.InitProducerId, request, timeoutMs, 1)
      .finally(() => coordinator.close());
    return (acts["a transaction, with min ISR above the state's one replica"] = kafka.errorName(errorCode));
  };
  await expect.poll(takeId, PATIENTLY).not.toMatch(/LOAD_IN_PROGRESS|NOT_COORDINATOR/);
  return { configs, acts };
}

/**
 * Picks the configs that have an effect and that both systems describe. Of synonyms such as log.retention.hours and
 * log.retention.minutes, tidemark keeps only the winner and shows it in every unit, so only the winner is compared.
 */
function comparable(configs, theirs) {
  const isOnBroker = (name) => name in actingConfigs(serverConfigs) || serverConfigs[name]?.synonym;
  const isWinning = (name) => name in FILE && name !== "log.retention.hours";
  const isCompared = (resource, name) => {
    if (resource !== "broker") return name in actingConfigs(topicConfigs) && !ONLY_OURS.includes(name);
    // Kafka lists a name of its file that it does not know, without the value.
    if (!isOnBroker(name) || (name in FILE && theirs.broker[name].value === null)) return false;
    return !serverConfigs[name].synonym || isWinning(name);
  };
  return Object.fromEntries(
    Object.entries(configs).flatMap(([resource, entries]) =>
      Object.entries(entries)
        .filter(([name]) => name in theirs[resource] && isCompared(resource, name))
        .map(([name, { value, source }]) => [`${resource} ${name}`, source === "topic" ? `${value}, its own` : value]),
    ),
  );
}

test.for([
  ["current", KRAFT, true],
  ["classic", ZOOKEEPER, false],
] as const)("%s: one file gives the same configs, and they act alike (quick)", async ([, flavour, elr]) => {
  const rules = elr ? { "eligible.leader.replicas.enable": "true" } : {};
  const jvmFlags = () => SMALL_JVM;
  const real = await KafkaCluster.start({
    brokers: 1,
    settings: { ...FILE, ...rules },
    flavour,
    jvmFlags,
    proxies: false,
  });
  onTestFinished(() => real.close());
  const folder = scratchFolder();
  // tidemark starts from the very file that Kafka's broker has started from.
  const set = elr ? ["--set", "eligible.leader.replicas.enable=true"] : [];
  const { status } = await up(
    join(folder, "tidemark"),
    "--port",
    0,
    "--brokers",
    1,
    "--config",
    join(real.dir, "broker-1.properties"),
    ...set,
  );

  const [ours, theirs] = await Promise.all([observe(status.bootstrapServers), observe(real.bootstrapServers)]);
  const expected = comparable(theirs.configs, theirs.configs);
  expect(Object.keys(expected).length).toBeGreaterThan(120);
  expect.soft(comparable(ours.configs, theirs.configs)).toEqual(expected);
  expect(ours.acts).toEqual(theirs.acts);
  expect(Object.values(ours.acts).at(-1)).toBe(elr ? "NONE" : "COORDINATOR_NOT_AVAILABLE");
});

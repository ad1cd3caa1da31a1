import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildBatch, offsetsPartitionOf, Produce, TRANSACTION_TOPIC } from "@tidemark/protocol";
import { Producer } from "@tidemark/client";
import { afterAll, beforeAll, expect, test } from "vitest";
import { java } from "./support/clients.ts";
import { InteropCluster } from "./support/cluster.ts";
import { Program, run } from "../support/programs.ts";

let cluster: InteropCluster;
beforeAll(
  async () =>
    void (cluster = await InteropCluster.start(3, {
      "auto.leader.rebalance.enable": "false",
      "transaction.partition.verification.enable": "false",
    })),
);
afterAll(() => cluster?.close());

/** The classes that Kafka's shell scripts start. */
const TOOLS = {
  topics: "org.apache.kafka.tools.TopicCommand",
  configs: "org.apache.kafka.tools.ConfigCommand",
  "console-producer": "org.apache.kafka.tools.ConsoleProducer",
  "console-consumer": "org.apache.kafka.tools.consumer.ConsoleConsumer",
  "consumer-groups": "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand",
  "get-offsets": "org.apache.kafka.tools.GetOffsetShell",
  "leader-election": "org.apache.kafka.tools.LeaderElectionCommand",
  "reassign-partitions": "org.apache.kafka.tools.reassign.ReassignPartitionsCommand",
  "producer-perf-test": "org.apache.kafka.tools.ProducerPerformance",
  "consumer-perf-test": "org.apache.kafka.tools.ConsumerPerformance",
  transactions: "org.apache.kafka.tools.TransactionsCommand",
  "verifiable-producer": "org.apache.kafka.tools.VerifiableProducer",
};

const command = (tool: keyof typeof TOOLS, args: string) =>
  java(TOOLS[tool], "--bootstrap-server", cluster.servers, ...args.split(" "));
const kafka = (tool: keyof typeof TOOLS, args: string, input?: string) => run(command(tool, args), { input });
const dumpLog = (file: string, option: string) =>
  run(java("org.apache.kafka.tools.DumpLogSegments", "--files", file, option));

test("kafka-topics creates, grows, describes, lists and deletes (long)", async () => {
  await kafka("topics", "--create --topic t --partitions 2 --replication-factor 3 --config min.insync.replicas=2");
  await kafka("topics", "--alter --topic t --partitions 3");
  const described = await kafka("topics", "--describe --topic t");
  expect(described).toMatch(/PartitionCount: 3\s+ReplicationFactor: 3\s+Configs: min.insync.replicas=2/);
  expect(described).toMatch(/Partition: 2\s+Leader: \d\s+Replicas: \d,\d,\d\s+Isr: \d,\d,\d/);
  expect(await kafka("topics", "--list")).toBe("t");
  await kafka("topics", "--delete --topic t");
  expect(await cluster.partition("t")).toBeUndefined();
});

test("kafka-configs changes and describes a topic, and describes a broker (long)", async () => {
  await cluster.createTopic("configured", [[1]], { "segment.ms": "5000" });
  await kafka("configs", "--alter --topic configured --add-config retention.ms=60000 --delete-config segment.ms");
  const described = await kafka("configs", "--describe --topic configured");
  expect(described).toContain("retention.ms=60000");
  expect(described).not.toContain("segment.ms");
  expect(await kafka("configs", "--describe --broker 2 --all")).toContain("broker.heartbeat.interval.ms=500");
});

test("the console tools, kafka-get-offsets, kafka-consumer-groups and kafka-dump-log agree on three records", async () => {
  await cluster.createTopic("console", [[1, 2, 3]]);
  await kafka("console-producer", "--topic console", "a\nb\nc\n");
  expect(await kafka("get-offsets", "--topic console")).toBe("console:0:3");
  expect(await kafka("console-consumer", "--topic console --group g --from-beginning --max-messages 2")).toBe("a\nb");
  expect(await kafka("consumer-groups", "--describe --group g")).toMatch(/g\s+console\s+0\s+2\s+3\s+1/);
  expect(await kafka("consumer-groups", "--list --state")).toMatch(/g\s+Empty/);
  await kafka("consumer-groups", "--reset-offsets --group g --topic console --to-offset 1 --execute");
  expect(await cluster.committed("g", "console")).toBe(1);

  expect(await dumpLog(cluster.firstSegment(2, "console-0"), "--print-data-log")).toMatch(
    /isvalid: true[^]*offset: 2 .* payload: c/,
  );
  const commits = await dumpLog(
    cluster.firstSegment(2, `__consumer_offsets-${offsetsPartitionOf("g", 3)}`),
    "--offsets-decoder",
  );
  expect(commits).toMatch(/"group":"g","topic":"console","partition":0.*"offset":1,/);
  expect(commits).toMatch(/"protocolType":"consumer","generation":1,"protocol":"range"/);

  await kafka("consumer-groups", "--delete-offsets --group g --topic console");
  expect(await cluster.committed("g", "console")).toBe(-1);
  expect(await kafka("consumer-groups", "--delete --group g")).toContain("was successful");
});

test("kafka-reassign-partitions moves a partition, and kafka-leader-election picks its first replica", async () => {
  await cluster.createTopic("moved", [[1, 2]]);
  await run(["kcat", "-P", "-b", cluster.servers, "-t", "moved"], { input: "a\n" });
  const plan = join(cluster.nodes.dataFolder(1).dir, "..", "plan.json");
  writeFileSync(plan, JSON.stringify({ version: 1, partitions: [{ topic: "moved", partition: 0, replicas: [3, 1] }] }));
  const printed = await kafka("reassign-partitions", `--execute --reassignment-json-file ${plan}`);
  await expect.poll(() => cluster.partition("moved")).toMatchObject({ replicas: [3, 1], leader: 1 });
  expect(await kafka("reassign-partitions", `--verify --reassignment-json-file ${plan}`)).toContain("is completed");
  await kafka("leader-election", "--election-type preferred --topic moved --partition 0");
  expect(await cluster.partition("moved")).toMatchObject({ leader: 3 });
  expect(cluster.batches(3, "moved-0")).toEqual(cluster.batches(1, "moved-0"));

  // The tool also printed the plan that undoes the move.
  writeFileSync(plan, printed.match(/^\{.*\}$/m)![0]);
  await kafka("reassign-partitions", `--execute --reassignment-json-file ${plan}`);
  await expect.poll(() => cluster.partition("moved")).toMatchObject({ replicas: [1, 2] });
});

test("both perf tests run to the end (long)", async () => {
  await cluster.createTopic("perf", [[1, 2, 3]]);
  const produced = await kafka(
    "producer-perf-test",
    "--topic perf --num-records 20000 --record-size 100 --throughput -1",
  );
  expect(produced).toContain("20000 records sent");
  const [names, values] = (await kafka("consumer-perf-test", "--topic perf --num-records 20000")).split("\n");
  expect(values.split(", ")[names.split(", ").indexOf("data.consumed.in.nMsg")]).toBe("20000");
});

test("kafka-transactions finds and aborts a hanging transaction", async () => {
  await cluster.createTopic("hanging", [[1, 2, 3]]);
  const producer = new Producer(cluster.nodes.env, { bootstrapServers: cluster.servers, "transactional.id": "late" });
  await producer.initTransactions();
  producer.beginTransaction();
  await producer.send({ topic: "hanging", value: "a", timestamp: 1 });
  await producer.abortTransaction().finally(() => producer.close());
  const completed = () =>
    cluster.events.find((one) => one.kind === "transaction-changed" && one.state === "CompleteAbort");
  await expect.poll(completed).toBeDefined();
  // A write after the abort leaves a transaction hanging. Its old timestamp makes the tool report it at once.
  const { producerId, producerEpoch } = completed();
  const records = buildBatch([{ timestamp: 1, value: "b" }], {
    producerId,
    producerEpoch,
    baseSequence: 1,
    transactional: true,
  });
  const topics = [{ name: "hanging", partitions: [{ index: 0, records }] }];
  await cluster.ask(Produce, { transactionalId: "late", acks: -1, timeoutMs: 30_000, topics }, 1);
  const stableOffset = async () =>
    (await cluster.nodes.replicas(1)).find(({ topic }) => topic === "hanging").lastStableOffset;
  expect(await stableOffset()).toBe(2);

  expect(await kafka("transactions", "find-hanging --broker-id 1")).toMatch(
    new RegExp(`hanging\\s+0\\s+${producerId}\\s+0\\s+0\\s+2\\s`),
  );
  await kafka("transactions", "abort --topic hanging --partition 0 --start-offset 2");
  expect(await stableOffset()).toBe(4);
  const stored = cluster.firstSegment(1, `${TRANSACTION_TOPIC}-${offsetsPartitionOf("late", 3)}`);
  expect(await dumpLog(stored, "--transaction-log-decoder")).toMatch(
    /"transactionalId":"late".*"transactionStatus":"PrepareAbort".*"topic":"hanging"/,
  );
});

// This test comes last, since it leaves broker 1 dead.
test("each offset that kafka-verifiable-producer reports holds its value, through a killed leader", async () => {
  await cluster.createTopic("verified", [[1, 2, 3]], { "min.insync.replicas": "2" });
  const producer = new Program(command("verifiable-producer", "--topic verified --throughput 200"));
  const acked = () =>
    producer.lines.map((line) => JSON.parse(line)).filter(({ name }) => name === "producer_send_success");
  await expect.poll(() => acked().length).toBeGreaterThan(100);
  // This tool turns retries off, so it reports the writes that meet the dead leader as failed, and goes on.
  await cluster.nodes.kill(1);
  await expect.poll(() => cluster.partition("verified")).toMatchObject({ leader: 2 });
  const electedAt = Date.now();
  await expect.poll(() => acked().filter(({ timestamp }) => timestamp > electedAt).length).toBeGreaterThan(100);
  const claims = acked().map(({ offset, value }) => `${offset} ${value}`);
  await producer[Symbol.asyncDispose]();
  const read = await run(["kcat", "-C", "-b", cluster.servers, "-t", "verified", "-e", "-q", "-f", "%o %s\n"]);
  const stored = new Set(read.split("\n"));
  expect(claims.filter((claim) => !stored.has(claim))).toEqual([]);
});

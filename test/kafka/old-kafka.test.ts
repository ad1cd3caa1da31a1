// tidemark's commands against a Kafka that lacks the newest requests, keeps an old message format and enforces a quota.
import { Admin } from "@tidemark/client";
import { afterAll, beforeAll, expect, test } from "vitest";
import { launch } from "../support/command.ts";
import { ZOOKEEPER } from "./support/flavours.ts";
import { SMALL_JVM } from "./support/jvm.ts";
import { KafkaCluster } from "./support/kafka-cluster.ts";

let kafka: KafkaCluster;
let admin: Admin;

beforeAll(async () => {
  kafka = await KafkaCluster.start({
    flavour: { ...ZOOKEEPER, version: "2.8.2" },
    brokers: 1,
    settings: {
      "offsets.topic.replication.factor": "1",
      "offsets.topic.num.partitions": "1",
      "group.initial.rebalance.delay.ms": "0",
      "quota.producer.default": "20000",
    },
    jvmFlags: () => SMALL_JVM,
    proxies: false,
  });
  admin = new Admin(kafka.env, { bootstrapServers: kafka.bootstrapServers });
}, 300_000);

afterAll(() => Promise.all([admin?.close(), kafka?.close()]));

const tidemark = (command: string, input = "") =>
  launch([...command.split(" "), "--bootstrap-server", `PLAINTEXT://${kafka.bootstrapServers}`], input).ended;

test.for(["none", "gzip", "snappy", "lz4", "zstd"])("Kafka 2.8 takes %s, and a group reads it", async (codec) => {
  await admin.createTopic(codec, { assignment: [[1]] });
  expect(await tidemark(`produce --topic ${codec} --set compression.type=${codec}`, "a\nb\n")).toMatchObject({
    code: 0,
  });
  const read = await tidemark(`consume --topic ${codec} --group ${codec} --from-beginning --exit-at-end`);
  expect(read).toMatchObject({ code: 0, stdout: "a\nb\n" });
  expect(await admin.groupOffsets(codec)).toEqual([{ topic: codec, partition: 0, offset: 2 }]);
});

test("a topic in a message format from before 0.11 fails with the reason", async () => {
  await admin.createTopic("old", { assignment: [[1]], config: { "message.format.version": "0.10.2" } });
  const refused = await tidemark("produce --topic old", "a\n");
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("enable.idempotence=false") });
  expect(await tidemark("produce --topic old --set enable.idempotence=false", "a\n")).toMatchObject({ code: 0 });
  const read = await tidemark("consume --topic old --from-beginning");
  expect(read).toMatchObject({ code: 1, stderr: expect.stringContaining("message format v1") });
});

test("a file that the quota lets through only slowly is written whole", async () => {
  await admin.createTopic("throttled", { assignment: [[1]] });
  // The quota needs half a minute for this input, which is far longer than the time-out of 3 s.
  const input = `${"x".repeat(199)}\n`.repeat(3000);
  const written = await tidemark("produce --topic throttled --json --set delivery.timeout.ms=3000", input);
  expect(JSON.parse(written.stdout)).toEqual({ sent: 3000, acked: 3000, refused: 0, unknown: 0 });
});

// A test that kills a leader between two writes, and checks that both survive.
//   npx vitest run --root examples/vitest
import { Kafka, logLevel } from "kafkajs";
import { startCluster } from "tidemark";
import { expect, onTestFinished, test } from "vitest";

/** This stands for your own code under test, which may use any Kafka client. */
async function openOrderLog(brokers) {
  const producer = new Kafka({ brokers, logLevel: logLevel.NOTHING, retry: { retries: 10 } }).producer();
  await producer.connect();
  return {
    record: (order) => producer.send({ topic: "orders", acks: -1, messages: [{ value: order }] }),
    close: () => producer.disconnect(),
  };
}

test("orders survive the death of their leader", { timeout: 60_000 }, async () => {
  const cluster = await startCluster({ brokers: 3 });
  onTestFinished(() => cluster.close());
  await cluster.createTopic("orders", { replicas: [1, 2, 3], config: { "min.insync.replicas": 2 } });
  const orderLog = await openOrderLog(cluster.bootstrapServers.split(","));
  onTestFinished(() => orderLog.close());

  await orderLog.record("before");
  await cluster.kill(1);
  await orderLog.record("after");

  const stored = [];
  for await (const { value } of cluster.consumer({ topics: ["orders"], "auto.offset.reset": "earliest" })) {
    stored.push(String(value));
    if (stored.includes("after")) break;
  }
  expect(stored).toEqual(["before", "after"]);
});

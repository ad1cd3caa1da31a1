// KafkaJS 1.16.0 gives concurrent idempotent sends to one partition the same sequence number. The broker keeps the
// first, and acknowledges the others as duplicates without storing them. 2.0.0 numbers them one after another.
import kafkajs from "kafkajs";

const kafka = new kafkajs.Kafka({
  brokers: process.env.KAFKA_BOOTSTRAP_SERVERS.split(","),
  logLevel: kafkajs.logLevel.ERROR,
});
const producer = kafka.producer({ idempotent: true, maxInFlightRequests: 1 });
const consumer = kafka.consumer({ groupId: "billing", maxWaitTimeInMs: 500 });

function fail(error) {
  console.error(error);
  process.exit(1);
}

function bill(message) {
  const value = JSON.stringify({ invoice: JSON.parse(message.value).order });
  return producer.send({ topic: "invoices", acks: -1, messages: [{ value }] });
}

async function eachBatch({ batch, resolveOffset, commitOffsetsIfNecessary, heartbeat }) {
  for (let start = 0; start < batch.messages.length; start += 10) {
    const messages = batch.messages.slice(start, start + 10);
    await Promise.all(messages.map(bill)).catch(fail);
    resolveOffset(messages.at(-1).offset);
    await commitOffsetsIfNecessary();
    await heartbeat();
  }
}

consumer.on(consumer.events.CRASH, ({ payload }) => fail(payload.error));
process.once("SIGTERM", () => consumer.disconnect().then(() => process.exit(0), fail));

await producer.connect();
await consumer.connect();
await consumer.subscribe({ topic: "orders", fromBeginning: true });
await consumer.run({ eachBatch, autoCommitThreshold: 1 });

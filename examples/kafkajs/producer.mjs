// A producer for drills. It prints each value that Kafka has acknowledged.
//   tidemark drill leader-failover --exec "node examples/kafkajs/producer.mjs"
//   ACKS=1 tidemark drill isolated-leader --exec "node examples/kafkajs/producer.mjs"
import { setTimeout as sleep } from "node:timers/promises";
import { Kafka, logLevel } from "kafkajs";

const { KAFKA_BOOTSTRAP_SERVERS, KAFKA_TOPIC, ACKS = "-1" } = process.env;

const kafka = new Kafka({
  brokers: KAFKA_BOOTSTRAP_SERVERS.split(","),
  requestTimeout: 3000,
  retry: { maxRetryTime: 500 },
  // Standard output is for delivered values alone, and kafkajs would log there.
  logLevel: logLevel.NOTHING,
});
const producer = kafka.producer();
await producer.connect();

let running = true;
process.once("SIGTERM", () => (running = false));

for (let number = 0; running; number++) {
  const value = `order-${number}`;
  try {
    await producer.send({ topic: KAFKA_TOPIC, acks: Number(ACKS), messages: [{ value }] });
    console.log(value);
  } catch (error) {
    console.error(`${value} failed: ${error.message}`);
  }
  await sleep(20);
}
await producer.disconnect();

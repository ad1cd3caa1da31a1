// A service that writes an invoice for each order. It is at-least-once, and with --bug it has no guarantee.
//   tidemark grade --exec "node examples/kafkajs/billing.mjs" --reads orders --writes invoices --value
// '{"order":"{id}"}'
import { Kafka, Partitioners } from "kafkajs";

const hasBug = process.argv.includes("--bug");
const kafka = new Kafka({ clientId: "billing", brokers: process.env.KAFKA_BOOTSTRAP_SERVERS.split(",") });
const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
const consumer = kafka.consumer({ groupId: "billing" });

process.once("SIGTERM", async () => {
  await consumer.disconnect();
  await producer.disconnect();
});
// kafkajs restarts a crashed consumer only after a retriable error. After any other error, the service exits.
consumer.on(consumer.events.CRASH, ({ payload }) => payload.restart || process.exit(1));

await producer.connect();
await consumer.subscribe({ topic: "orders", fromBeginning: true });
await consumer.run({
  async eachMessage({ message }) {
    const { order } = JSON.parse(message.value);
    const sent = producer.send({ topic: "invoices", messages: [{ value: JSON.stringify({ invoiceFor: order }) }] });
    // The offset is committed once this function has returned. The bug lets it return before the invoice is stored.
    if (hasBug) sent.catch(console.error);
    else await sent;
  },
});

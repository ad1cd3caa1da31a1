// Services on kafkajs that commit a record before its output is written, and keep it somewhere else meanwhile:
//   node detours.mjs retry-topic   A failed record goes to a topic of retries, which a second group reads.
//   node detours.mjs outbox FOLDER Each record goes to a file, from which a timer sends it.
// Both are at-least-once. With --bug, the second attempt is the last.
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Kafka, logLevel, Partitioners } from "kafkajs";

const [style, folder] = process.argv.slice(2);
const servers = process.env.KAFKA_BOOTSTRAP_SERVERS;
const kafka = new Kafka({ brokers: servers.split(","), logLevel: logLevel.NOTHING });
const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
const send = (topic, value) => producer.send({ topic, messages: [{ value }] });

async function sendAgain(value) {
  for (;;) {
    try {
      return await send("invoices", value);
    } catch {
      if (process.argv.includes("--bug")) return;
      await sleep(500);
    }
  }
}

async function consume(groupId, topic, handle) {
  const consumer = kafka.consumer({ groupId });
  consumer.on(consumer.events.CRASH, () => process.exit(1));
  await consumer.subscribe({ topic, fromBeginning: true });
  await consumer.run({ eachMessage: ({ message }) => handle(message.value) });
}

await producer.connect();
if (style === "retry-topic") {
  const admin = kafka.admin();
  await admin.createTopics({ topics: [{ topic: "orders-retry" }], waitForLeaders: false });
  await consume("billing-retry", "orders-retry", sendAgain);
  await consume("billing", "orders", (value) => send("invoices", value).catch(() => send("orders-retry", value)));
} else {
  // Copies of the service that run against different clusters each get an outbox of their own.
  const outbox = join(folder, servers.replace(/\W/g, "-"));
  mkdirSync(outbox, { recursive: true });
  await consume("billing", "orders", async (value) => writeFileSync(join(outbox, value.toString("hex")), ""));
  for (; ; await sleep(1000)) {
    for (const name of readdirSync(outbox)) {
      await sendAgain(Buffer.from(name, "hex"));
      rmSync(join(outbox, name), { force: true });
    }
  }
}

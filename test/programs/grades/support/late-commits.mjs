// A service on kafkajs that skips a record whose write fails, and commits only now and then:
//   node late-commits.mjs timer   At its first record in each partition, and then every 20 s.
//   node late-commits.mjs count   After every 50 records.
import { Kafka, logLevel, Partitioners } from "kafkajs";

const kafka = new Kafka({ brokers: process.env.KAFKA_BOOTSTRAP_SERVERS.split(","), logLevel: logLevel.NOTHING });
const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
const consumer = kafka.consumer({ groupId: "billing" });
const [isTimed, ends] = [process.argv[2] === "timer", new Map()];
const commit = () => consumer.commitOffsets([...ends.values()]).catch(console.error);
let handled = 0;

await producer.connect();
await consumer.subscribe({ topic: "orders", fromBeginning: true });
await consumer.run({
  autoCommit: false,
  async eachMessage({ topic, partition, message: { value, offset } }) {
    await producer.send({ topic: "invoices", messages: [{ value }] }).catch(console.error);
    const isFirst = !ends.has(partition);
    ends.set(partition, { topic, partition, offset: String(Number(offset) + 1) });
    if (isTimed ? isFirst : ++handled % 50 === 0) await commit();
  },
});
if (isTimed) setInterval(commit, 20_000);

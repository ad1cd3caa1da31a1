import { createInterface } from "node:readline";
import kafkajs from "kafkajs";

const [mode, servers, topic, option] = process.argv.slice(2);
const kafka = new kafkajs.Kafka({ brokers: servers.split(",") });

if (mode === "produce") {
  const producer = kafka.producer();
  await producer.connect();
  const compression = option === "gzip" ? kafkajs.CompressionTypes.GZIP : undefined;
  for await (const line of createInterface(process.stdin)) {
    const values = line.split(" ");
    const sent = producer.send({ topic, compression, messages: values.map((value) => ({ value })) });
    const outcome = await sent.then(() => "acked").catch(() => "failed");
    for (const value of values) console.log(outcome, value);
  }
  await producer.disconnect();
} else if (mode === "transact") {
  const producer = kafka.producer({ transactionalId: topic, retry: { retries: 20, maxRetryTime: 1000 } });
  await producer.connect();
  let transaction;
  for await (const line of createInterface(process.stdin)) {
    const [command, value] = line.split(" ");
    try {
      if (!transaction?.isActive()) transaction = await producer.transaction();
      await (command === "send" ? transaction.send({ topic, messages: [{ value }] }) : transaction[command]());
      console.log("done");
    } catch (error) {
      console.log("error", error.message);
    }
  }
} else {
  const consumer = kafka.consumer({ groupId: option });
  await consumer.subscribe({ topic, fromBeginning: true });
  await consumer.run({ eachMessage: async ({ message }) => console.log("read", String(message.value)) });
}

import { createInterface } from "node:readline";
import { Consumer, Producer } from "@platformatic/kafka";

const [mode, servers, topic, option] = process.argv.slice(2);
const connection = { clientId: "platformatic", bootstrapBrokers: servers.split(",") };

if (mode === "produce") {
  const producer = new Producer({ ...connection, ...(option && { compression: option }) });
  for await (const line of createInterface(process.stdin)) {
    const values = line.split(" ");
    const sent = producer.send({ messages: values.map((value) => ({ topic, value: Buffer.from(value) })) });
    const outcome = await sent.then(() => "acked").catch(() => "failed");
    for (const value of values) console.log(outcome, value);
  }
  await producer.close();
} else {
  const consumer = new Consumer({ ...connection, groupId: option });
  const stream = await consumer.consume({ topics: [topic], mode: "committed", fallbackMode: "earliest" });
  for await (const { value } of stream) console.log("read", String(value));
}

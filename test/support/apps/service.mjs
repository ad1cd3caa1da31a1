// A service for tests. MODE chooses its flaw, and without KAFKA_OUTPUT_TOPIC it prints its outputs.
import { Consumer, Producer } from "../../../dist/library.js";

const {
  KAFKA_BOOTSTRAP_SERVERS: bootstrapServers,
  KAFKA_TOPIC,
  KAFKA_OUTPUT_TOPIC,
  KAFKA_GROUP_ID,
  MODE,
} = process.env;
const producer = new Producer({ bootstrapServers, acks: MODE === "acks-1" ? 1 : "all" });
const consumer = new Consumer({
  bootstrapServers,
  topics: [KAFKA_TOPIC],
  "group.id": KAFKA_GROUP_ID,
  "enable.auto.commit": false,
  "heartbeat.interval.ms": 200,
});

const write = (value) =>
  KAFKA_OUTPUT_TOPIC ? producer.send({ topic: KAFKA_OUTPUT_TOPIC, value }) : console.log(value);

for await (const { value } of consumer) {
  if (MODE === "crashes") throw new Error("cannot parse <this> &amp; that");
  if (MODE === "hangs") await new Promise(() => setInterval(() => {}, 1000));
  if (MODE === "stderr") {
    console.error(String(value));
    await consumer.commit();
    continue;
  }
  if (MODE === "commits-first") await consumer.commit();
  await write(MODE === "no-token" ? "done" : String(value).toUpperCase());
  if (MODE === "two-outputs") await write(`receipt for ${value}`);
  if (MODE !== "commits-first") await consumer.commit().catch(console.error);
}

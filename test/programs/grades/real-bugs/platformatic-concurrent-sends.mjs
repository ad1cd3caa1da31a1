// @platformatic/kafka 2.2.3 advances a partition's sequence number only when a send is answered. Concurrent idempotent
// sends thus share one, and the broker acknowledges all of them but stores only the first. 2.4.0 does so on sending.
//
// KafkaJS does the reading, since these releases put a topic's id where version 12 of Fetch wants its name.
import { ProduceAcks, Producer, stringSerializers } from "@platformatic/kafka";
import kafkajs from "kafkajs";

const brokers = process.env.KAFKA_BOOTSTRAP_SERVERS.split(",");
const producer = new Producer({
  clientId: "billing",
  bootstrapBrokers: brokers,
  idempotent: true,
  acks: ProduceAcks.ALL,
  serializers: stringSerializers,
});
const kafka = new kafkajs.Kafka({ brokers, logLevel: kafkajs.logLevel.ERROR });
const consumer = kafka.consumer({ groupId: "billing", maxWaitTimeInMs: 500 });

function fail(error) {
  console.error(error);
  process.exit(1);
}

function bill(message) {
  const { order } = JSON.parse(message.value);
  return producer.send({ messages: [{ topic: "invoices", key: order, value: JSON.stringify({ invoice: order }) }] });
}

consumer.on(consumer.events.CRASH, ({ payload }) => fail(payload.error));
process.once("SIGTERM", () => consumer.disconnect().then(() => process.exit(0), fail));

await consumer.connect();
await consumer.subscribe({ topic: "orders", fromBeginning: true });
// KafkaJS commits a batch once this has resolved.
await consumer.run({ eachBatch: ({ batch }) => Promise.all(batch.messages.map(bill)).catch(fail) });

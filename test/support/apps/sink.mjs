// A service for tests. If $STORE is set, it saves each value there, and swallows any error. If $PAYMENTS is set, it
// calls that API, and retries a failed call once. Values that begin with "skip" are passed over.
import { once } from "node:events";
import { connect } from "node:net";
import { Consumer } from "../../../dist/library.js";

const { KAFKA_BOOTSTRAP_SERVERS: bootstrapServers, KAFKA_TOPIC, KAFKA_GROUP_ID, STORE, PAYMENTS } = process.env;
const consumer = new Consumer({
  bootstrapServers,
  topics: [KAFKA_TOPIC],
  "group.id": KAFKA_GROUP_ID,
  "enable.auto.commit": false,
  "heartbeat.interval.ms": 200,
});

async function save(line) {
  const { hostname, port } = new URL(STORE);
  await once(connect(port, hostname).end(`${line}\n`), "data");
}

const pay = (body) => fetch(`${PAYMENTS}/pay`, { method: "POST", body });

console.log(`Saving at ${STORE}`);
for await (const { value, headers } of consumer) {
  if (!String(value).startsWith("skip")) {
    if (STORE) await save([value, ...headers.map((header) => header.value)].join(" ")).catch(console.error);
    if (PAYMENTS) await pay(value).catch(() => pay(value));
  }
  await consumer.commit();
}

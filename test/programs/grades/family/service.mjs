// A billing service on kafkajs, made from the switches that members.ts describes:
//   node service.mjs work=pool failed=retry
import { setTimeout as sleep } from "node:timers/promises";
import { Kafka, logLevel, Partitioners } from "kafkajs";

// The first value of each switch is its default. There are no transactions and no idempotence, since kafkajs does not
// fence a zombie by its generation, and mishandles sequence numbers after a failed or concurrent send.
const VALUES = {
  commit: ["after", "stored", "before", "unawaited"],
  failed: ["exit", "retry", "dead-letter", "halt", "skip", "give-up", "careless-dead-letter", "undeclared"],
  work: ["serial", "batch", "last-only", "pool", "hasty-pool"],
  transactions: ["off"],
  rebalance: ["safe", "commits-fetched"],
  shutdown: ["safe", "commits-fetched"],
  producer: ["plain", "acks-1"],
  audit: ["off", "awaited", "unchecked"],
};
const switches = Object.fromEntries(Object.entries(VALUES).map(([name, values]) => [name, values[0]]));
for (const [name, value] of process.argv.slice(2).map((argument) => argument.split("="))) {
  if (!VALUES[name]?.includes(value)) die(`There is no ${name}=${value}.`);
  switches[name] = value;
}
const { failed, work } = switches;

const brokers = process.env.KAFKA_BOOTSTRAP_SERVERS.split(",");
const kafka = new Kafka({ clientId: "billing", brokers, logLevel: logLevel.WARN });
const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
const consumer = kafka.consumer({ groupId: "billing" });
// These hold offsets by partition: those that wait for the timer, and the ends of the batches that were fetched.
const [stored, fetched] = [new Map(), new Map()];
const sending = new Set();
let [isHalted, isAbandoned] = [false, false];

function die(reason) {
  console.error(`Exiting: ${reason}`);
  process.exit(1);
}

/** Resolves with the write's error, or with nothing once the write is acknowledged. */
function send(topic, { key, value }) {
  const messages = [{ key, value: JSON.stringify({ invoiceFor: JSON.parse(value).order }) }];
  const report = producer
    .send({ topic, messages, acks: switches.producer === "acks-1" ? 1 : -1 })
    .then(() => undefined)
    .catch((error) => error)
    .finally(() => sending.delete(report));
  sending.add(report);
  return report;
}

function begin(order) {
  const writes = { invoices: send("invoices", order) };
  if (switches.audit === "awaited") writes.audit = send("audit", order);
  else if (switches.audit === "unchecked") void send("audit", order);
  return writes;
}

async function check(order, writes, heartbeat) {
  for (const [topic, report] of Object.entries(writes)) {
    let error = await report;
    for (let tries = 1; error && (failed === "retry" || (failed === "give-up" && tries < 3)); tries++) {
      await sleep(500);
      await heartbeat();
      error = await send(topic, order);
    }
    if (!error || failed === "skip" || failed === "give-up") continue;
    if (failed === "exit") die(error);
    if (failed === "halt") {
      // kafkajs stops the consumer for good after an error that is not retriable.
      isHalted = true;
      throw Object.assign(new Error(error.message), { retriable: false });
    }
    const buried = send("orders-dead", order);
    if (failed !== "careless-dead-letter" && (await buried)) die(await buried);
  }
}

async function eachBatch({ batch, resolveOffset, commitOffsetsIfNecessary, heartbeat, isRunning }) {
  const { topic, partition, messages } = batch;
  const after = (order) => String(Number(order.offset) + 1);
  fetched.set(partition, after(messages.at(-1)));

  async function commit(order) {
    if (isAbandoned) return;
    const offset = after(order);
    if (switches.commit === "stored") stored.set(partition, offset);
    // Unlike consumer.commitOffsets, this one still commits while the consumer is stopping.
    else await commitOffsetsIfNecessary({ topics: [{ topic, partitions: [{ partition, offset }] }] });
    // The next fetch begins after the resolved offset, so whatever an error leaves unresolved comes again.
    resolveOffset(order.offset);
  }

  // A unit is what a worker writes at once and commits as one.
  const units = work === "batch" || work === "last-only" ? [messages] : messages.map((order) => [order]);
  const done = units.map(() => false);
  let [taken, passed, failure] = [0, 0, undefined];
  async function worker() {
    while (taken < units.length && !failure && isRunning() && !isHalted && !isAbandoned) {
      const index = taken++;
      if (switches.commit === "before") await commit(units[index].at(-1)).catch(die);
      const begun = units[index].map((order) => [order, begin(order)]);
      const checked = switches.commit === "unawaited" ? [] : work === "last-only" ? begun.slice(-1) : begun;
      await Promise.all(checked.map(([order, writes]) => check(order, writes, heartbeat)));
      done[index] = true;
      const count = work === "hasty-pool" ? done.lastIndexOf(true) + 1 : [...done, false].indexOf(false);
      if (switches.commit !== "before" && count > passed) {
        passed = count;
        await commit(units[count - 1].at(-1));
      }
      await heartbeat();
    }
  }
  // Every worker has ended before an error is passed on, so none of them commits after the rebalance that follows.
  const workers = Array.from({ length: work.endsWith("pool") ? 4 : 1 }, worker);
  await Promise.all(workers.map((running) => running.catch((error) => (failure ??= error))));
  if (!failure) return;
  if (switches.rebalance === "commits-fetched" && failure.type === "REBALANCE_IN_PROGRESS") {
    await commit(messages.at(-1));
  }
  throw failure;
}

async function commitAll(offsets) {
  const listed = [...offsets].map(([partition, offset]) => ({ topic: "orders", partition, offset }));
  try {
    if (listed.length > 0) await consumer.commitOffsets(listed);
    for (const { partition, offset } of listed) if (offsets.get(partition) === offset) offsets.delete(partition);
  } catch (error) {
    console.error(`Could not commit: ${error.message}`);
  }
}

// This timer also keeps a halted service alive.
setInterval(() => commitAll(stored), 5000);
consumer.on(consumer.events.GROUP_JOIN, () => [stored, fetched].forEach((offsets) => offsets.clear()));
consumer.on(consumer.events.CRASH, ({ payload }) => payload.restart || isHalted || die(payload.error));
process.once("SIGTERM", async () => {
  isAbandoned = switches.shutdown === "commits-fetched";
  await commitAll(isAbandoned ? fetched : stored);
  if (!isAbandoned) {
    await consumer.disconnect();
    await Promise.all(sending);
  }
  process.exit(0);
});

await producer.connect();
await consumer.subscribe({ topic: "orders", fromBeginning: true });
await consumer.run({ autoCommit: false, eachBatchAutoResolve: false, eachBatch });

// The part of raw-requests.ts that is about transactions.
import { Consumer, Producer } from "@tidemark/client";
import * as kafka from "@tidemark/protocol";
import { errorName } from "@tidemark/protocol";

const name = "txn";
const first = (response) => response.topics[0].partitions[0];
const BUSY = /CONCURRENT_TRANSACTIONS|COORDINATOR_LOAD|NOT_COORDINATOR|COORDINATOR_NOT_AVAILABLE|NOT_ENOUGH_REPLICAS/;

/** The requests of a transaction, each with a short answer. `who` is a producer that `init` has returned. */
function requests(s) {
  /** Asks again while the last change is under way, since how long that takes is no part of the protocol. */
  const settled = async (api, request, version, pick = (response) => response) => {
    let answer;
    await s.until(async () => !BUSY.test(errorName((answer = pick(await s.ask(api, request, version))).errorCode)));
    return { ...answer, error: errorName(answer.errorCode) };
  };
  const describe = async (transactionalId) =>
    (await s.ask(kafka.DescribeTransactions, { transactionalIds: [transactionalId] })).transactions[0];
  return {
    describe,
    async init(transactionalId, fields = {}, version = 4) {
      const request = { transactionalId, transactionTimeoutMs: 600_000, ...fields };
      const { error, producerId, producerEpoch } = await settled(kafka.InitProducerId, request, version);
      return { transactionalId, producerId, producerEpoch, told: `${error} ${producerEpoch}` };
    },
    async add(who, version = 3) {
      const request = { ...who, topics: [{ name, partitions: [0] }] };
      return (await settled(kafka.AddPartitionsToTxn, request, version, first)).error;
    },
    async write(who, baseSequence, version = 9, transactional = true) {
      const batch = [{ timestamp: s.env.clock.now(), value: "v" }];
      const records = kafka.buildBatch(batch, { ...who, baseSequence, transactional });
      const request = { ...who, acks: -1, timeoutMs: 30_000, topics: [{ name, partitions: [{ index: 0, records }] }] };
      return (await settled(kafka.Produce, request, version, first)).error;
    },
    async end(who, committed, version = 4) {
      const { error, producerEpoch } = await settled(kafka.EndTxn, { ...who, committed }, version);
      await s.until(async () => !(await describe(who.transactionalId)).state.startsWith("Prepare"));
      return version < 5 ? error : `${error} ${producerEpoch}`;
    },
    async addOffsets(who) {
      return (await settled(kafka.AddOffsetsToTxn, { ...who, groupId: name }, 3)).error;
    },
    async commit(who, offset, fields = {}, version = 3) {
      const request = { ...who, groupId: name, ...fields, topics: [{ name, partitions: [{ index: 0, offset }] }] };
      return (await settled(kafka.TxnOffsetCommit, request, version, first)).error;
    },
    async committed(requireStable) {
      const request = { groupId: name, topics: [{ name, partitions: [0] }], requireStable };
      const { errorCode, offset } = first(await s.ask(kafka.OffsetFetch, request, 7));
      return `${errorName(errorCode)} ${offset}`;
    },
    async mark(who, coordinatorEpoch, transactionVersion = 0) {
      const topics = [{ name, partitions: [0] }];
      const markers = [{ ...who, committed: false, coordinatorEpoch, transactionVersion, topics }];
      return errorName(first((await s.ask(kafka.WriteTxnMarkers, { markers })).markers[0]).errorCode);
    },
    async fetch(fetchOffset) {
      const topics = [{ name, partitions: [{ index: 0, fetchOffset, maxBytes: 1 << 20 }] }];
      const request = { isolationLevel: 1, maxWaitMs: 0, minBytes: 0, maxBytes: 1 << 20, topics };
      const { records, highWatermark, lastStableOffset, abortedTransactions } = first(
        await s.ask(kafka.Fetch, request, 12),
      );
      const batches = kafka.splitBatches(records).map((batch) => {
        const { baseOffset, producerEpoch, attributes, baseSequence, size } = kafka.readBatchHeader(batch);
        const kind = kafka.readMarker(batch)?.type ?? "data";
        return `${baseOffset}: ${kind}, epoch ${producerEpoch}, sequence ${baseSequence}, flags ${attributes}, ${size} bytes`;
      });
      const aborted = abortedTransactions.map(({ firstOffset }) => firstOffset).join();
      return [`stable ${lastStableOffset} of ${highWatermark}, aborted from [${aborted}]`, ...batches];
    },
  };
}

async function inVersion1(t, note, s) {
  note(
    "an empty id, and time-outs of 0 and 900001",
    (await t.init("")).told,
    (await t.init("a", { transactionTimeoutMs: 0 })).told,
    (await t.init("a", { transactionTimeoutMs: 900_001 })).told,
  );
  const who = await t.init("a");
  const [stranger, early] = [
    { ...who, producerId: who.producerId + 999 },
    { ...who, producerEpoch: 7 },
  ];
  note("end with none open", await t.end(who, true), await t.end(who, false));
  note(
    "add for an unknown id, another producer id, another epoch, and that in v1",
    await t.add({ ...who, transactionalId: "unknown" }),
    await t.add(stranger),
    await t.add(early),
    await t.add(early, 1),
  );
  const { topics } = await s.ask(kafka.AddPartitionsToTxn, { ...who, topics: [{ name, partitions: [0, 5] }] }, 3);
  note(
    "add a partition and a missing one",
    ...topics[0].partitions.map((one) => `${one.index} ${errorName(one.errorCode)}`).sort(),
  );
  note(
    "write before adding, in v9 and v11, and without the id",
    await t.write(who, 0),
    await t.write(who, 0, 11),
    await t.write({ ...who, transactionalId: null }, 0),
  );
  note(
    "add, write, repeat it, and write outside",
    await t.add(who),
    await t.write(who, 0),
    await t.write(who, 0),
    await t.write(who, 1, 9, false),
  );
  const [latest] = await s.admin.listOffsets(name, "latest", [0], "read_committed");
  note("read while it is open", latest.offset, ...(await t.fetch(0)));
  const open = await t.describe("a");
  note(
    "describe it, and an unknown id",
    open.state,
    open.timeoutMs,
    JSON.stringify(open.topics),
    errorName((await t.describe("unknown")).errorCode),
  );
  note(
    "abort, repeat that, commit, and write late",
    await t.end(who, false),
    await t.end(who, false),
    await t.end(who, true),
    await t.write(who, 1),
  );

  note("offsets before they are added", await t.commit(who, 5));
  note(
    "offsets, then for an unknown member",
    await t.addOffsets(who),
    await t.commit(who, 5),
    await t.commit(who, 6, { generationId: 3, memberId: "m" }),
  );
  note("read pending offsets", await t.committed(false), await t.committed(true));
  note("write on and commit", await t.add(who), await t.write(who, 1), await t.end(who, true), await t.committed(true));

  await t.add(who);
  await t.write(who, 2);
  const successor = await t.init("a");
  note(
    "a successor, and the zombie's write, add, end, end in v1 and new epoch",
    successor.told,
    await t.write(who, 3),
    await t.add(who),
    await t.end(who, true),
    await t.end(who, true, 1),
    (await t.init("a", who)).told,
  );
  note("a new epoch for oneself, twice", (await t.init("a", successor)).told, (await t.init("a", successor)).told);
  note("markers of an old epoch and an old coordinator", await t.mark(who, 0), await t.mark(successor, -1));
  note("read it all", ...(await t.fetch(0)));
  note("read from the middle", (await t.fetch(2))[0]);
  const { producers } = first(await s.ask(kafka.DescribeProducers, { topics: [{ name, partitions: [0] }] }));
  note(
    "what the partition knows",
    ...producers.map((one) =>
      [one.producerEpoch, one.lastSequence, one.coordinatorEpoch, one.transactionStartOffset].join(),
    ),
  );
}

async function inVersion2(t, note, s) {
  const who = await t.init("b");
  const inEpoch = (producerEpoch) => ({ ...who, producerEpoch });
  note("v2: commit and abort with none open", await t.end(who, true, 5), await t.end(who, false, 5));
  note("v2: a first write at sequence 3, and at 0", await t.write(inEpoch(1), 3, 12), await t.write(inEpoch(1), 0, 12));
  note("v2: offsets without adding", await t.commit(inEpoch(1), 8, {}, 5));
  note(
    "v2: commit, repeat that, abort, and commit anew",
    await t.end(inEpoch(1), true, 5),
    await t.end(inEpoch(1), true, 5),
    await t.end(inEpoch(1), false, 5),
    await t.end(inEpoch(2), true, 5),
    await t.committed(true),
  );
  await t.write(inEpoch(2), 0, 12);
  note(
    "v2: a late end, write and marker",
    await t.end(inEpoch(1), true, 5),
    await t.write(inEpoch(1), 1, 12),
    await t.mark(inEpoch(2), 0, 2),
  );
  const listed = await s.ask(kafka.ListTransactions, { states: ["Ongoing", "Odd"] });
  note("list the open ones", ...listed.transactions.map((one) => one.transactionalId), ...listed.unknownStates);
  await t.end(inEpoch(2), false, 5);
  note("v2: read", ...(await t.fetch(6)));
}

async function ownClients(s, note) {
  const producer = new Producer(s.env, { bootstrapServers: s.server, "transactional.id": "own" });
  await producer.initTransactions();
  for (const [value, end] of [
    ["a", "abortTransaction"],
    ["b", "commitTransaction"],
  ]) {
    producer.beginTransaction();
    await producer.send({ topic: "own-txn", value });
    await producer.sendOffsetsToTransaction([{ topic: "own-txn", partition: 0, offset: 1 }], { groupId: "own-txn" });
    await producer[end]();
  }
  await producer.close();
  const options = { topics: ["own-txn"], "auto.offset.reset": "earliest", "isolation.level": "read_committed" };
  const consumer = new Consumer(s.env, { bootstrapServers: s.server, ...options });
  const records = await consumer.poll(30_000).finally(() => consumer.close());
  note(
    "tidemark's clients abort, commit and read",
    ...records.map(({ offset, value }) => `${offset} ${String(value)}`),
  );
}

export async function transactions(s) {
  const note = (what, ...answers) => (s.answers[`transactions: ${what}`] = answers.join(" | "));
  for (const topic of [name, "own-txn"]) await s.topic(topic);
  const find = { key: "a", keyType: kafka.CoordinatorType.transaction };
  await s.until(async () => (await s.ask(kafka.FindCoordinator, find, 3)).errorCode === 0);
  await inVersion1(requests(s), note, s);
  await inVersion2(requests(s), note, s);
  await ownClients(s, note);
}

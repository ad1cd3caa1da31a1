// Transactions on a simulated cluster. Topic "t" has two partitions, led by brokers 1 and 2. Broker 3 coordinates.
import { Consumer, Producer } from "@tidemark/client";
import * as kafka from "@tidemark/protocol";
import { errorName } from "@tidemark/protocol";
import { Stage } from "./stage.ts";

export const COORDINATOR = 3;
export const VERSION_2 = { "transaction.version": 2 };
export const UNVERIFIED = { "transaction.partition.verification.enable": false };

const first = (response) => response.topics[0].partitions[0];

export class TransactionStage extends Stage {
  static settings = { "auto.leader.rebalance.enable": false };

  async setUp({ config = {} }) {
    const create = (name, settings, ...assignments) =>
      this.cluster.controllerLink().call("create-topic", { name, assignments, settings }, 5000);
    const compacted = { "cleanup.policy": "compact", "min.insync.replicas": "2" };
    await create("t", config, [1, 2, 3], [2, 1, 3]);
    await create(kafka.TRANSACTION_TOPIC, compacted, [3, 2, 1]);
    await create(kafka.OFFSETS_TOPIC, compacted, [1, 2, 3]);
    await this.sleep(100);
  }

  leader(partition = 0, topic = "t") {
    return this.cluster.store.image.partition(topic, partition).leader;
  }

  get coordinator() {
    return this.leader(0, kafka.TRANSACTION_TOPIC);
  }

  log(partition = 0, broker = this.leader(partition)) {
    return this.cluster.broker(broker).replicas.get("t", partition).log;
  }

  /** A replica's records, with C and A for markers. */
  contents(partition = 0, broker?: number) {
    const log = this.log(partition, broker);
    const show = ({ bytes }) =>
      kafka.readMarker(bytes)?.type[0].toUpperCase() ?? kafka.decodeRecords(bytes).map(({ value }) => String(value));
    return [...log.batchesFrom(log.startOffset)].flatMap(show).join("");
  }

  states() {
    return this.events("transaction-changed").map(({ state }) => state);
  }

  /** Kills a broker, and waits until the controller has noticed and the other brokers have heard. */
  async lose(id) {
    await this.act("kill", id);
    await this.until(() => this.cluster.store.image.brokers.get(id).fenced);
    await this.sleep(600);
  }

  async producer(settings = {}) {
    const { bootstrapServers } = this.cluster;
    const producer = new Producer(this.world.env, { bootstrapServers, "transactional.id": "id", ...settings });
    await producer.initTransactions();
    return producer;
  }

  /** Begins a transaction, and writes a record for each letter. The first text goes to partition 0, the next to 1. */
  async begin(producer, ...texts) {
    producer.beginTransaction();
    const send = (text, partition) =>
      Array.from(text, (value) => producer.send({ topic: "t", partition, key: value.toLowerCase(), value }));
    await Promise.all(texts.flatMap(send));
  }

  consumer(settings) {
    const { bootstrapServers } = this.cluster;
    return new Consumer(this.world.env, { bootstrapServers, "auto.offset.reset": "earliest", ...settings });
  }

  /** What a new consumer gets from one partition. */
  async read(partition = 0, isolation = "read_committed", offset = "earliest") {
    const consumer = this.consumer({ partitions: [{ topic: "t", partition, offset }], "isolation.level": isolation });
    let values = "";
    for (let got; (got = await consumer.poll(300)).length > 0;) values += got.map(({ value }) => value).join("");
    await consumer.close();
    return values;
  }

  // The helpers below send bare requests, so no client's retries hide an answer.

  async init(fields = {}, version?: number) {
    const request = { transactionalId: "id", transactionTimeoutMs: 60_000, ...fields };
    const answer = await this.request(this.coordinator, kafka.InitProducerId, request, version);
    const { errorCode, producerId, producerEpoch } = answer;
    return errorCode === 0
      ? { transactionalId: request.transactionalId, producerId, producerEpoch }
      : errorName(errorCode);
  }

  async add(who, partitions = [0], version?: number) {
    const request = { ...who, topics: [{ name: "t", partitions }] };
    const { topics } = await this.request(this.coordinator, kafka.AddPartitionsToTxn, request, version);
    return topics[0].partitions.map(({ errorCode }) => errorName(errorCode)).join();
  }

  produceRequest(who, value, baseSequence, index = 0) {
    const sequence = { transactional: true, ...who, baseSequence };
    const records = kafka.buildBatch([{ timestamp: this.world.env.clock.now(), key: value, value }], sequence);
    return { ...who, acks: -1, timeoutMs: 30_000, topics: [{ name: "t", partitions: [{ index, records }] }] };
  }

  async write(who, value, baseSequence, { partition = 0, version = 9 } = {}) {
    const request = this.produceRequest(who, value, baseSequence, partition);
    return errorName(first(await this.request(this.leader(partition), kafka.Produce, request, version)).errorCode);
  }

  /** Sends EndTxn, and then gives the markers time to land. */
  async end(who, committed, version = 4) {
    const { errorCode } = await this.request(this.coordinator, kafka.EndTxn, { ...who, committed }, version);
    await this.sleep(100);
    return errorName(errorCode);
  }

  async mark(who, committed, coordinatorEpoch, transactionVersion = 0) {
    const markers = [
      { ...who, committed, coordinatorEpoch, transactionVersion, topics: [{ name: "t", partitions: [0] }] },
    ];
    return errorName(
      first((await this.request(this.leader(), kafka.WriteTxnMarkers, { markers })).markers[0]).errorCode,
    );
  }

  /** The commit of group "g" in partition 0, or the name of the error. */
  async committed(requireStable = false) {
    const request = { groupId: "g", topics: [{ name: "t", partitions: [0] }], requireStable };
    const answer = first(await this.request(this.leader(0, kafka.OFFSETS_TOPIC), kafka.OffsetFetch, request));
    return answer.errorCode === 0 ? answer.offset : errorName(answer.errorCode);
  }
}

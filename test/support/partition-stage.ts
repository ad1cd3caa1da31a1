// A simulated cluster with one partition. Its helpers send bare requests, so no client's retries hide an answer.
import { buildBatch, decodeRecords, errorName, Fetch, ListOffsets, Produce, splitBatches } from "@tidemark/protocol";
import { Stage } from "./stage.ts";

export const TOPIC = "t";
export const SESSION_MS = 3000;
export const LAG_MS = 4000;
export const ELR = { "eligible.leader.replicas.enable": true };
/** Under this config a follower that is cut off from its leader stays in the ISR for the whole story. */
export const PATIENT = { "replica.lag.time.max.ms": 600_000 };

const asText = (settings) => Object.fromEntries(Object.entries(settings).map(([name, value]) => [name, String(value)]));

export class PartitionStage extends Stage {
  pollMs = 1;

  async setUp({ replicas = [1, 2, 3], config = {} }) {
    await this.ask("create-topic", { name: TOPIC, assignments: [replicas], settings: asText(config) });
    await this.sleep(100);
  }

  /** The partition as the controller has stored it. */
  get state() {
    return this.cluster.store.image.partition(TOPIC, 0);
  }

  registration(id) {
    return this.cluster.store.image.brokers.get(id);
  }

  replica(id) {
    return this.cluster.broker(id).replicas.get(TOPIC, 0);
  }

  log(id) {
    return this.replica(id).log;
  }

  values(id) {
    const log = this.log(id);
    return [...log.batchesFrom(log.startOffset)]
      .flatMap(({ bytes }) => decodeRecords(bytes).map((r) => String(r.value)))
      .join("");
  }

  /** Kills a broker, and waits until the controller has noticed and the other brokers have heard. */
  async lose(id, how = "kill") {
    await this.act(how, id);
    await this.until(() => this.registration(id).fenced);
    await this.sleep(20);
  }

  /** Makes another ISR member the leader, with nobody failing. */
  async handTo(id) {
    await this.reassign([id, ...this.state.replicas.filter((other) => other !== id)]);
    await this.ask("elect-leaders", { type: "preferred" });
    await this.sleep(20);
  }

  async reassign(replicas) {
    const { results } = await this.ask("reassign", { partitions: [{ topic: TOPIC, partition: 0, replicas }] });
    return errorName(results[0].errorCode);
  }

  configure(changes) {
    return this.ask("alter-topic-config", { name: TOPIC, changes: asText(changes) });
  }

  /** Calls the controller. */
  ask(name, request) {
    return this.cluster.controllerLink().call(name, request, 5000);
  }

  /** Builds one batch, with a record for each letter. */
  batch(letters, sequence, timestamp = this.world.env.clock.now()) {
    return buildBatch(
      Array.from(letters, (value) => ({ timestamp, value })),
      sequence,
    );
  }

  produceRequest(records, { acks = -1, timeoutMs = 30_000, topic = TOPIC, sequence } = {}) {
    const batch = typeof records === "string" ? this.batch(records, sequence) : records;
    return { acks, timeoutMs, topics: [{ name: topic, partitions: [{ index: 0, records: batch }] }] };
  }

  /** Writes one batch. Resolves with its offset, or with the name of the error. */
  async produce(id, records, options) {
    const answer = first(await this.request(id, Produce, this.produceRequest(records, options)));
    return answer.errorCode === 0 ? answer.baseOffset : errorName(answer.errorCode);
  }

  async fetch(id, fetchOffset, { replicaId, maxWaitMs = 0, minBytes = 1, maxBytes = 1 << 20, ...rest } = {}) {
    const topics = [{ name: TOPIC, partitions: [{ index: 0, fetchOffset, maxBytes, ...rest }] }];
    const answer = first(await this.request(id, Fetch, { replicaId, maxWaitMs, minBytes, maxBytes, topics }));
    const records = splitBatches(answer.records).flatMap((batch) => decodeRecords(batch));
    return {
      ...answer,
      error: errorName(answer.errorCode),
      values: records.map(({ value }) => String(value)).join(""),
    };
  }

  async offset(id, timestamp, { replicaId, version } = {}) {
    const topics = [{ name: TOPIC, partitions: [{ index: 0, timestamp }] }];
    const answer = first(await this.request(id, ListOffsets, { replicaId, topics }, version));
    return answer.errorCode === 0 ? answer.offset : errorName(answer.errorCode);
  }
}

const first = (response) => response.topics[0].partitions[0];

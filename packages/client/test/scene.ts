// The stage for the clients' tests: a simulated cluster that records the requests and timers of its clients.
import { awaitPartition, type PartitionCondition } from "@tidemark/cluster";
import type { SettingsInit } from "@tidemark/metadata";
import { Produce, readBatchHeader, Reader, readRequestBody, readRequestHeader } from "@tidemark/protocol";
import type { Environment } from "@tidemark/runtime";
import type { SimulatedCluster, Simulation } from "@tidemark/simulator";
import { Stage } from "../../../test/support/stage.ts";
import { Consumer, type ConsumerOptions } from "../src/consumer/consumer.ts";
import { Producer, type ProducerOptions } from "../src/producer/producer.ts";

const DEADLINE_MS = 120_000;

export class Scene extends Stage {
  static settings = { "offsets.topic.num.partitions": "1", "auto.leader.rebalance.enable": "false" };
  readonly env: Environment;
  /** Every request that the scene's producers and consumers have sent. */
  readonly requests: { apiKey: number; frame: Buffer }[] = [];
  timersSet = 0;
  readonly liveTimers = new Set<object>();

  constructor(world: Simulation, cluster: SimulatedCluster) {
    super(world, cluster);
    const { clock, network } = world.env;
    const connect: typeof network.connect = async (address, options) => {
      const socket = await network.connect(address, options);
      const send = socket.send.bind(socket);
      socket.send = (parts) => {
        const frame = Buffer.concat(parts);
        this.requests.push({ apiKey: frame.readInt16BE(), frame });
        send(parts);
      };
      return socket;
    };
    const setTimer: typeof clock.setTimer = (ms, callback) => {
      const timer = clock.setTimer(ms, () => this.liveTimers.delete(timer) && callback());
      this.timersSet++;
      this.liveTimers.add(timer);
      return { cancel: () => this.liveTimers.delete(timer) && timer.cancel() };
    };
    const tapped = { now: () => clock.now(), monotonic: () => clock.monotonic(), setTimer };
    this.env = { ...world.env, clock: tapped, network: { ...network, connect } };
  }

  producer(options: Omit<ProducerOptions, "bootstrapServers"> = {}) {
    return new Producer(this.env, { bootstrapServers: this.cluster.bootstrapServers, ...options });
  }

  /** A consumer that reads topic t from its start, unless told otherwise. */
  consumer(options: Omit<ConsumerOptions, "bootstrapServers"> = {}, env = this.env) {
    const { bootstrapServers } = this.cluster;
    const topics = options.partitions ? undefined : ["t"];
    return new Consumer(env, { bootstrapServers, topics, "auto.offset.reset": "earliest", ...options });
  }

  /** Creates topic t, with one partition for each list of replicas. */
  topic(config: SettingsInit = {}, assignment = [[1, 2, 3]]) {
    return this.admin.createTopic("t", { assignment, config });
  }

  reach(condition: PartitionCondition) {
    return awaitPartition(this.cluster, { topic: "t", partition: 0 }, condition, DEADLINE_MS);
  }

  /** Writes the values to t, one batch each. */
  async write(values: Iterable<string>, options: Omit<ProducerOptions, "bootstrapServers"> = {}, partition = 0) {
    const producer = new Producer(this.world.env, { bootstrapServers: this.cluster.bootstrapServers, ...options });
    for (const value of values) await producer.send({ topic: "t", partition, value });
    await producer.close();
  }

  /** Every committed value of t. */
  async log() {
    const consumer = this.consumer({}, this.world.env);
    const values = await drain(consumer);
    await consumer.close();
    return values;
  }

  count(api: { key: number }) {
    return this.requests.filter(({ apiKey }) => apiKey === api.key).length;
  }

  /** The header of each batch that was sent, retries included. */
  batches() {
    return this.requests
      .filter(({ apiKey }) => apiKey === Produce.key)
      .flatMap(({ frame }) => {
        const reader = new Reader(frame);
        const { topics } = readRequestBody(Produce, readRequestHeader(reader).version, reader);
        return topics.flatMap(({ partitions }) => partitions.map(({ records }) => readBatchHeader(records)));
      });
  }

  /** Each batch that was sent, as "epoch:sequence". */
  sequences() {
    return this.batches().map(({ producerEpoch, baseSequence }) => `${producerEpoch}:${baseSequence}`);
  }
}

/** Polls until nothing has come for `quietMs`. */
export async function drain(consumer: Consumer, quietMs = 10_000) {
  const values: string[] = [];
  for (let records; (records = await consumer.poll(quietMs)).length > 0;) {
    values.push(...records.map(({ value }) => String(value)));
  }
  return values;
}

/** The error that a promise rejects with. */
export function failureOf(promise: Promise<unknown>) {
  return promise.then(
    () => Promise.reject(new Error("It succeeded.")),
    (error) => error,
  );
}

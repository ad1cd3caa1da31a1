// The client against brokers that are not like tidemark's: older, newer, larger or throttling.
import { ApiVersions, BatchAttribute, BatchField, buildBatch, CODECS, decodeResponse } from "@tidemark/protocol";
import { encodeResponse, Fetch, ListOffsets, MAX_ELEMENTS, Metadata, Produce } from "@tidemark/protocol";
import { describe, expect, test } from "vitest";
import { storiesOn } from "../../../test/support/stage.ts";
import { drain, failureOf, Scene } from "../test/scene.ts";
import { Admin } from "./admin/admin.ts";
import { KafkaError } from "./errors.ts";
import { Producer } from "./producer/producer.ts";

const story = storiesOn(Scene);

/**
 * Edits the answers to `api` that the scene's clients get. If an edit sets `throttleTimeMs`, the connection delivers
 * nothing for that long.
 */
function editAnswers(scene: Scene, api, edit: (answer, port: number) => void) {
  const { network } = scene.env;
  const connect = network.connect.bind(network);
  network.connect = async (address, options) => {
    const socket = await connect(address, options);
    const versions = new Map<number, number>();
    const [send, on] = [socket.send.bind(socket), socket.on.bind(socket)];
    let delivered = Promise.resolve();
    socket.send = (parts) => {
      if (parts[0].readInt16BE() === api.key) versions.set(parts[0].readInt32BE(4), parts[0].readInt16BE(2));
      send(parts);
    };
    socket.on = (events) => {
      const deliver = async (frame: Buffer) => {
        const version = versions.get(frame.readInt32BE());
        if (version === undefined) return events.frame(frame);
        const { correlationId, response } = decodeResponse(api, version, frame);
        edit(response, address.port);
        events.frame(Buffer.concat(encodeResponse(api, { version, correlationId }, response)));
        if (response.throttleTimeMs) await scene.sleep(response.throttleTimeMs);
      };
      on({ ...events, frame: (frame) => void (delivered = delivered.then(() => deliver(frame))) });
    };
    return socket;
  };
}

const serveOnly = (scene: Scene, api, minVersion: number, maxVersion: number) =>
  editAnswers(scene, ApiVersions, ({ apiKeys }) =>
    Object.assign(
      apiKeys.find(({ apiKey }) => apiKey === api.key),
      { minVersion, maxVersion },
    ),
  );

const versionsSent = (scene: Scene, api) => [
  ...new Set(scene.requests.filter(({ apiKey }) => apiKey === api.key).map(({ frame }) => frame.readInt16BE(2))),
];

const adminOf = (scene: Scene, bootstrapServers = scene.cluster.bootstrapServers) =>
  new Admin(scene.env, { bootstrapServers });

describe("versions", () => {
  test(
    "each request goes in the newest version that both sides know",
    story(async (scene) => {
      await scene.topic();
      serveOnly(scene, Produce, 0, 3);
      serveOnly(scene, ListOffsets, 0, 2);
      serveOnly(scene, Metadata, 0, 4);
      serveOnly(scene, Fetch, 0, 99);
      await scene.producer().send({ topic: "t", value: "a" });
      expect(await drain(scene.consumer({ "group.id": "g" }))).toEqual(["a"]);
      expect(versionsSent(scene, Produce)).toEqual([3]);
      expect(versionsSent(scene, ListOffsets)).toEqual([2]);
      expect(versionsSent(scene, Metadata)).toEqual([4]);
      expect(versionsSent(scene, Fetch)).toEqual([Fetch.sends[1]]);
    }),
  );

  test(
    "a broker that is too old fails every client at once, with the reason",
    story(async (scene) => {
      await scene.topic();
      serveOnly(scene, Metadata, 0, 2);
      const started = scene.now;
      const calls = [
        scene.producer().send({ topic: "t", value: "a" }),
        scene.consumer().poll(),
        adminOf(scene).listTopics(),
      ];
      for (const error of await Promise.all(calls.map(failureOf))) {
        expect(`${error.code} ${error.message}`).toMatch(
          /^UNSUPPORTED_VERSION .* too old: it serves Metadata v0 to v2/,
        );
      }
      expect(scene.now - started).toBeLessThan(1000);
    }),
  );

  test(
    "a broker that has dropped every version that the client knows fails the client with the reason",
    story(async (scene) => {
      await scene.topic();
      serveOnly(scene, Fetch, 90, 99);
      serveOnly(scene, Produce, 90, 99);
      expect((await failureOf(scene.consumer().poll())).message).toMatch(/too new.*Upgrade tidemark/);
      for (const acks of [0, 1]) {
        const error = await failureOf(scene.producer({ acks }).send({ topic: "t", value: "a" }));
        expect(error).toMatchObject({ code: "UNSUPPORTED_VERSION", mayHaveBeenWritten: false });
      }
    }),
  );
});

test.each([30, 300])("a message of %i bytes in an old format is an error, after the records before it", (size) =>
  story(async (scene) => {
    await scene.topic();
    await scene.write(["a"]);
    const old = Buffer.alloc(size);
    old.writeInt32BE(size - BatchField.leaderEpoch, BatchField.batchLength);
    old[BatchField.magic] = 1;
    const before = [buildBatch([{ timestamp: 0, value: "a" }])];
    editAnswers(scene, Fetch, ({ topics }) => (topics[0].partitions[0].records = [...before.splice(0), old]));
    const consumer = scene.consumer();
    expect(await consumer.poll()).toHaveLength(1);
    expect((await failureOf(consumer.poll())).message).toMatch(/Offset 1 of t-0 is in message format v1/);
  })(),
);

test("an answer may have more elements than a broker takes in a request", () => {
  const replicas = Array.from({ length: MAX_ELEMENTS + 1 }, () => 1);
  const topics = [{ name: "t", errorCode: 0, partitions: [{ errorCode: 0, index: 0, leader: 1, replicas, isr: [] }] }];
  const frame = Buffer.concat(encodeResponse(Metadata, { version: 9, correlationId: 0 }, { brokers: [], topics }));
  expect(decodeResponse(Metadata, 9, frame).response.topics[0].partitions[0].replicas.length).toBe(replicas.length);
});

test(
  "an address may name its listener",
  story(async (scene) => {
    const [first, second] = scene.cluster.bootstrapServers.split(",");
    expect(await adminOf(scene, `PLAINTEXT://${first}, internal://${second}`).listBrokers()).toHaveLength(3);
  }),
);

test.each(CODECS.slice(1))("compression.type=%s shrinks the batch, and the records read back", (codec) =>
  story(async (scene) => {
    await scene.topic();
    const values = Array.from({ length: 100 }, (_, index) => `${index} ${"tide ".repeat(20)}`);
    const producer = scene.producer({ "compression.type": codec });
    await Promise.all(values.map((value) => producer.send({ topic: "t", value })));
    const [{ attributes, size, recordCount }] = scene.batches();
    expect(CODECS[attributes & BatchAttribute.codec]).toBe(codec);
    expect(recordCount).toBe(100);
    expect(size).toBeLessThan(3000);
    expect(await scene.log()).toEqual(values);
  })(),
);

describe("a throttled producer", () => {
  const TIGHT = {
    "batch.size": 0,
    "buffer.memory": 1000,
    "request.timeout.ms": 1000,
    "delivery.timeout.ms": 2000,
    "max.block.ms": 2000,
  };
  const sendTo = (producer, partition: number) =>
    Array.from({ length: 30 }, (_, index) => producer.send({ topic: "t", partition, value: `${index}` }));

  test(
    "fails its backlog as Kafka's does, unless queueing is excused",
    story(async (scene) => {
      await scene.topic();
      editAnswers(scene, Produce, (answer) => (answer.throttleTimeMs = 3000));
      const attemptErrors: string[] = [];
      const patient = scene.producer({
        ...TIGHT,
        excuseQueueing: true,
        onAttemptError: (code) => attemptErrors.push(code),
      });
      await Promise.all(sendTo(patient, 0));
      expect(attemptErrors).toEqual([]);
      expect(await scene.log()).toHaveLength(30);
      const results = await Promise.allSettled(sendTo(scene.producer(TIGHT), 0));
      expect(results.at(-1)).toMatchObject({ status: "rejected" });
    }),
  );

  test(
    "with queueing excused still gives up on a partition that refuses, while its leader serves another",
    story(async (scene) => {
      await scene.topic({ "min.insync.replicas": 2 }, [
        [1, 2],
        [1, 3],
      ]);
      await scene.act("kill", 2);
      await scene.reach({ isr: [1] });
      const producer = scene.producer({ ...TIGHT, excuseQueueing: true });
      let error;
      producer.send({ topic: "t", partition: 0, value: "a" }).catch((thrown) => (error = thrown));
      await scene.until(async () => (await producer.send({ topic: "t", partition: 1, value: "b" })) && error);
      expect(error.message).toMatch(/delivery.timeout.ms.*NOT_ENOUGH_REPLICAS/);
    }),
  );
});

test(
  "a leader that refuses the login fails its records at once, and no other leader's",
  story(async (scene) => {
    const { env, bootstrapServers } = scene.cluster;
    const [first, second] = bootstrapServers.split(",");
    await adminOf(scene, first).createTopic("two", { assignment: [[1], [2]] });
    const refusal = new KafkaError("SASL_AUTHENTICATION_FAILED", "Cannot log in.");
    const connect = (address, options) =>
      second.endsWith(`:${address.port}`) ? Promise.reject(refusal) : env.network.connect(address, options);
    const producer = new Producer({ ...env, network: { ...env.network, connect } }, { bootstrapServers: first });
    const sends = [0, 1].map((partition) => producer.send({ topic: "two", partition, value: "a" }));
    expect(await Promise.allSettled(sends)).toMatchObject([
      { value: { offset: 0 } },
      { reason: { code: refusal.code, mayHaveBeenWritten: false } },
    ]);
    await producer.close();
  }),
);

import fc from "fast-check";
import { expect, test } from "vitest";
import { HANDLERS, readChecked, validateBatch, writeChecked } from "@tidemark/broker";
import { resolveConfig, topicConfigs } from "@tidemark/metadata";
import { BatchField, buildBatch, decodeRecords, encodeRequest, MalformedError, Reader } from "@tidemark/protocol";
import { SegmentScanner, stampBatch, updateCrc } from "@tidemark/protocol";
import { parseAddress } from "@tidemark/runtime";
import { Dice } from "@tidemark/simulator";
import { PartitionStage, TOPIC } from "../../support/partition-stage.ts";
import { storiesOn } from "../../support/stage.ts";

const story = storiesOn(PartitionStage);

const RUNS = { seed: 1, numRuns: 2000 };
const WORDS = [
  TOPIC,
  TOPIC,
  TOPIC,
  "g",
  "g",
  "",
  "1",
  "2",
  "__consumer_offsets",
  "__proto__",
  "../x",
  "consumer",
  "retention.ms",
];

const sample = () =>
  buildBatch([
    { timestamp: 5, key: "k", value: "v", headers: [{ key: "h", value: null }] },
    { timestamp: 9, value: null },
  ]);
const edits = fc.array(fc.tuple(fc.nat(), fc.constantFrom(0, 1, 2, 0x7f, 0x80, 0xfe, 0xff)), {
  minLength: 1,
  maxLength: 4,
});

function edited(bytes, changes) {
  const copy = Buffer.from(bytes);
  for (const [at, value] of changes) copy[at % copy.length] = value;
  return copy;
}

/** Invents whatever a schema asks it to read, so that requests get past the parser and into the handlers. */
class Inventor extends Reader {
  constructor(dice) {
    super(Buffer.alloc(0));
    const number = (bits) =>
      dice.chance(0.9) ? dice.pick([0, 1, 1, 1, 2, -1]) : dice.pick([-(2 ** bits), 2 ** bits - 1, 100, -2]);
    Object.assign(this, {
      int8: () => dice.pick([0, 1, 2, 4, -1]),
      int16: () => number(15),
      int32: () => number(31),
      int64: () => number(62),
      uvarint: () => dice.pick([0, 1, 2, 2, 2]),
      utf8: () => dice.pick(WORDS),
      bytes: () => (dice.chance(0.5) ? sample() : Buffer.alloc(dice.int(0, 12), dice.pick([0, 0xff]))),
      expectElements: (count) => super.skip(count >= 0 && count <= 2 ? 0 : -1),
    });
  }
}

function invent(dice, api, version) {
  for (;;) {
    try {
      const request = api.request.read(new Inventor(dice), { version, flexible: version >= api.flexibleFrom });
      return Buffer.concat(encodeRequest(api, { version, correlationId: 1, clientId: "fuzz" }, request));
    } catch (error) {
      if (!(error instanceof MalformedError)) throw error;
    }
  }
}

test.each([1, 2, 3])("no request, odd or mangled, stops a broker or the controller (seed %i)", (seed) =>
  story(
    async (s) => {
      const dice = new Dice(seed);
      const address = parseAddress(s.cluster.bootstrapServers);
      let answered = 0;
      await s.produce(1, "abc");
      for (let count = 0; count < 1500; count++) {
        const { api } = dice.pick(HANDLERS);
        const whole = invent(dice, api, dice.int(api.minVersion, api.maxVersion));
        const mangled = edited(whole, [[dice.int(0, 999), dice.pick([0, 0x7f, 0xff])]]);
        const socket = await s.world.env.network.connect(address, { timeoutMs: 1000 });
        socket.on({ frame: () => answered++, close: () => {} });
        socket.send([dice.pick([whole, whole, mangled, whole.subarray(0, dice.int(0, whole.length))])]);
        await s.sleep(10);
        socket.close();
      }
      expect(answered).toBeGreaterThan(700);
      expect(s.events("connection-closed").length).toBeGreaterThan(200);
      await s.ask("create-topic", { name: "after" });
      await s.sleep(20);
      expect(await s.produce(1, "a", { topic: "after" })).toBe(0);
    },
    { brokers: 1, replicas: [1], settings: { "offsets.topic.replication.factor": 1 } },
  )(),
);

test("a batch that a leader accepts can be read, whatever was done to it before its CRC was made", () => {
  const verdicts = new Set();
  const property = fc.property(edits, fc.constantFrom("producer", "uncompressed", "snappy"), (changes, codec) => {
    const batch = edited(sample(), changes);
    updateCrc(batch);
    const stored = validateBatch(batch, resolveConfig(topicConfigs, { "compression.type": codec }), 0);
    verdicts.add("errorCode" in stored);
    if ("errorCode" in stored) return;
    stampBatch(stored, 10, 0);
    expect(decodeRecords(stored).map(({ offset }) => offset)).toEqual([10, 11]);
  });
  fc.assert(property, RUNS);
  expect(verdicts.size).toBe(2);
});

test("a scan of a damaged segment yields only batches as they were written, and says where it stopped", () => {
  const batches = [0, 2, 4].map((offset) => {
    const batch = sample();
    stampBatch(batch, offset, 0);
    return batch;
  });
  // Like Kafka's, the format leaves the leader epoch outside the CRC.
  const covered = (batch) => Buffer.from(batch).fill(0, BatchField.leaderEpoch, BatchField.magic);
  const property = fc.property(edits, (changes) => {
    const bytes = edited(Buffer.concat(batches), changes);
    const file = { size: () => bytes.length, read: (position, length) => bytes.subarray(position, position + length) };
    const scanner = new SegmentScanner(file, { offset: 0, position: 0 }, undefined, false);
    const read = [...scanner].map((batch) => covered(batch.bytes));
    expect(Buffer.concat(read).equals(Buffer.concat(batches.slice(0, read.length).map(covered)))).toBe(true);
    expect(scanner.damage?.offset).toBe(read.length < 3 ? 2 * read.length : undefined);
  });
  fc.assert(property, RUNS);
});

test("a damaged checkpoint reads as missing, never as another value", () => {
  let written;
  writeChecked({ writeFile: (_, bytes) => (written = bytes) }, "file", [["t-0", "id", 1234, 0]]);
  const property = fc.property(edits, fc.nat(written.length), (changes, length) => {
    for (const bytes of [edited(written, changes), written.subarray(0, length)]) {
      const value = readChecked({ readFile: () => bytes }, "file");
      expect(value).toEqual(bytes.equals(written) ? [["t-0", "id", 1234, 0]] : undefined);
    }
  });
  fc.assert(property, RUNS);
});

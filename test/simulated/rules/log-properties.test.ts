// Compares a log with a plain list of its batches, through whatever can happen to the log and to its files.
import { Log, TransactionIndex } from "@tidemark/broker";
import { resolveConfig, topicConfigs } from "@tidemark/metadata";
import { buildBatch, readBatchHeader, stampBatch } from "@tidemark/protocol";
import { sleep } from "@tidemark/runtime";
import { SimDisk, SimProcess, simulate } from "@tidemark/simulator";
import fc from "fast-check";
import { expect, test } from "vitest";

const DIR = "/data/t-0";
const RUNS = { seed: 1, numRuns: 150 };

class Bench {
  batches = [];
  epoch = 0;

  constructor(world, segmentBytes) {
    this.world = world;
    this.machine = new SimDisk(world.dice);
    this.disk = this.machine.of(world.process);
    this.disk.makeFolder(DIR);
    this.config = resolveConfig(topicConfigs, { "segment.bytes": `${segmentBytes}`, "index.interval.bytes": "80" });
    this.open();
  }

  open() {
    this.process?.kill();
    this.process = new SimProcess(this.world.scheduler, this.world.env.halt);
    const context = {
      env: this.world.environmentOf(this.process, this.machine),
      emit() {},
      tailBudget: { freeBytes: 0 },
      producerIdExpirationMs: Infinity,
      newTransactionTracker: () => new TransactionIndex(),
    };
    this.log = new Log(context, { topic: "t", partition: 0 }, DIR, this.config);
  }

  append(count, producerId = 1) {
    const offset = this.log.endOffset;
    const records = Array.from({ length: count }, () => ({ timestamp: offset, value: `${this.epoch}` }));
    const bytes = buildBatch(records, { producerId, producerEpoch: 0, baseSequence: offset });
    stampBatch(bytes, offset, this.epoch);
    this.batches.push({ header: readBatchHeader(bytes), bytes });
    this.log.append(this.batches.slice(-1));
  }

  region(offset, { below, maxBytes }) {
    return this.log.files.segmentAt(offset).regionFrom(offset, below, maxBytes);
  }

  keepBelow(offset) {
    this.batches = this.batches.filter(({ header }) => header.lastOffset < offset);
  }

  check() {
    const { log, batches } = this;
    const headers = batches.map(({ header }) => header);
    expect(log.endOffset).toBe((headers.at(-1)?.lastOffset ?? -1) + 1);
    for (const { header, bytes } of batches) {
      const [read] = log.read(header.lastOffset, { below: log.endOffset, maxBytes: 1, atLeastOne: true });
      expect(read.equals(bytes)).toBe(true);
      expect(log.epochs.epochAt(header.baseOffset)).toBe(header.leaderEpoch);
    }
    const remembered = log.producers.entries().flatMap((entry) => entry.batches.map(({ baseOffset }) => baseOffset));
    const lastFive = [1, 2].flatMap((id) => headers.filter(({ producerId }) => producerId === id).slice(-5));
    expect(new Set(remembered)).toEqual(new Set(lastFive.map(({ baseOffset }) => baseOffset)));
  }
}

const STEPS = {
  append: (bench, n) => bench.append(1 + (n % 3), 1 + (n % 2)),
  appendMany: (bench, n) => Array.from({ length: n % 8 }, () => bench.append(1)),
  newEpoch: (bench) => bench.epoch++,
  async leadWithoutWritingAndStop(bench) {
    bench.log.beginEpoch(bench.epoch + 1);
    await STEPS.stop(bench);
  },
  letFlushesEnd: (bench) => sleep(bench.world.env.clock, 50),
  truncate(bench, n) {
    const offset = n % (bench.log.endOffset + 1);
    bench.log.truncateTo(offset);
    bench.keepBelow(offset);
  },
  kill: (bench) => bench.open(),
  stop: (bench) => bench.log.close().then(() => bench.open()),
  cutPower(bench) {
    bench.machine.cutPower({ ragged: true });
    bench.open();
    bench.keepBelow(bench.log.endOffset);
  },
  async damageAllButSegments(bench, n) {
    await bench.log.close();
    for (const name of bench.disk.list(DIR).filter((one) => !one.endsWith(".log"))) {
      const bytes = bench.disk.readFile(`${DIR}/${name}`);
      bytes[n % bytes.length] ^= 0x55;
      const file = bench.disk.open(`${DIR}/${name}`);
      file.truncate(0);
      file.append([n % 3 === 0 ? bytes.subarray(0, n % bytes.length) : bytes]);
    }
    bench.open();
  },
};

test("appends, truncations, crashes and damaged indexes and snapshots leave the log what it should be", () => {
  const steps = fc.array(fc.tuple(fc.constantFrom(...Object.keys(STEPS)), fc.nat(1000)), {
    minLength: 10,
    maxLength: 30,
  });
  const property = fc.asyncProperty(fc.constantFrom(150, 600, 100_000), steps, (segmentBytes, chosen) =>
    simulate(1, async (world) => {
      const bench = new Bench(world, segmentBytes);
      for (const [name, n] of chosen) {
        await STEPS[name](bench, n);
        bench.check();
      }
    }),
  );
  return fc.assert(property, RUNS);
});

test("a region for the socket is whole batches from the offset asked for, and nearly all that the limits allow", () => {
  const reads = fc.array(fc.tuple(fc.nat(130), fc.nat(130), fc.nat(6000)), { minLength: 20, maxLength: 20 });
  let regions = 0;
  const property = fc.asyncProperty(fc.constantFrom(2500, 100_000), reads, (segmentBytes, chosen) =>
    simulate(1, async (world) => {
      const bench = new Bench(world, segmentBytes);
      for (let n = 0; n < 66; n++) STEPS.append(bench, n);
      for (const [offset, below, maxBytes] of chosen) {
        const limits = { below, maxBytes, atLeastOne: false };
        const { part, endOffset } = bench.region(offset, limits) ?? {};
        if (part === undefined) continue;
        regions++;
        const read = bench.log.read(offset, limits);
        const within = read.filter((bytes) => readBatchHeader(bytes).lastOffset < endOffset);
        expect(part).toEqual(Buffer.concat(within));
        expect(readBatchHeader(within.at(-1)).lastOffset + 1).toBe(endOffset);
        if (segmentBytes > 6000) expect(read.length - within.length).toBeLessThan(2);
      }
    }),
  );
  return fc.assert(property, { seed: 1, numRuns: 40 }).then(() => expect(regions).toBeGreaterThan(100));
});

test("after a restart, only bytes that the log has since read and checked go straight to a socket", () =>
  simulate(1, async (world) => {
    const bench = new Bench(world, 100_000);
    for (let count = 0; count < 100; count++) bench.append(1);
    await STEPS.stop(bench);
    const limits = (below) => ({ below, maxBytes: 1 << 20, atLeastOne: true });
    expect(bench.region(0, limits(50))).toBeUndefined();
    bench.log.read(0, limits(50));
    expect(bench.region(10, limits(50))).toMatchObject({ endOffset: 50 });
    expect(bench.region(10, limits(100))).toBeUndefined();
  }));

test.each(["kill", "stop"])(
  "after a %s, a segment cut at any byte recovers to the whole batches before the cut",
  async (how) => {
    for (let cut = 0; cut <= 3 * 69; cut++) {
      await simulate(1, async (world) => {
        const bench = new Bench(world, 3 * 69);
        for (let count = 0; count < 8; count++) bench.append(1);
        await STEPS[how](bench);
        bench.disk.open(`${DIR}/${"3".padStart(20, "0")}.log`).truncate(cut);
        bench.open();
        if (cut < 3 * 69) bench.keepBelow(3 + Math.floor(cut / 69));
        bench.append(1);
        bench.check();
      });
    }
  },
);

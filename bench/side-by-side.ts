// tidemark and Apache Kafka in one run, taking turns.
import { setTimeout as sleep } from "node:timers/promises";
import { Admin, Producer } from "@tidemark/client";
import { KRAFT } from "../test/kafka/support/flavours.ts";
import { compileNode } from "../test/kafka/support/kafka-cluster.ts";
import { Figures, quantile } from "./figures.ts";
import { kcat, startPerfTests, timed, type Generator, type Load, type PerfTests } from "./generators.ts";
import { cpuSeconds, takePeakMiB, untilQuiet } from "./processes.ts";
import { env, expectStored, startKafka, startTidemark, withTopic, type System, type SystemName } from "./systems.ts";

export interface Plan {
  readonly warmUps: number;
  readonly rounds: number;
  /** Of start-up and of failover. */
  readonly restarts: number;
  readonly loads: readonly Size[];
  readonly singleWrites: number;
}

interface Size {
  readonly recordBytes: number;
  readonly records: number;
  /** How often the topic is read through. A single reading is so short that it is mostly noise. */
  readonly readings: number;
}

type Note = (measure: string, value: number) => void;

const megabytesOf = ({ records, recordBytes }: Size): number => (records * recordBytes) / 1e6;

/** From launching the processes on an empty folder to the first acknowledged write, topic creation included. */
async function coldStart(start: () => Promise<System>, figures: Figures<SystemName>): Promise<System> {
  const began = performance.now();
  const system = await start();
  const options = { bootstrapServers: system.bootstrapServers, "retry.backoff.ms": 10 };
  const [admin, producer] = [new Admin(env, options), new Producer(env, options)];
  await admin.createTopic("first", { assignment: [[1, 2, 3]], config: { "min.insync.replicas": 2 } });
  await producer.send({ topic: "first", value: "first" });
  figures.add("startup, s", system.name, (performance.now() - began) / 1000);
  await Promise.all([admin.close(), producer.close()]);
  return system;
}

async function readingSpeed(generator: Generator, load: Load & Size): Promise<number> {
  let seconds = 0;
  for (let reading = 0; reading < load.readings; reading++) seconds += await generator.consume(load);
  return (load.readings * megabytesOf(load)) / seconds;
}

function throughput(system: System, generator: Generator, size: Size, note: Note): Promise<void> {
  return withTopic(system, { partitions: 12 }, async (topic, admin) => {
    const load = { bootstrapServers: system.bootstrapServers, topic, ...size };
    const which = `${size.recordBytes} B, ${generator.name}`;
    const withCpu = async (verb: string, times: number, work: () => Promise<number>): Promise<number> => {
      const [cluster, own] = [cpuSeconds(system.pids()), generator.cpuSeconds()];
      const result = await work();
      const gigabytes = (times * megabytesOf(size)) / 1000;
      note(`cluster CPU to ${verb} ${which}, s/GB`, (cpuSeconds(system.pids()) - cluster) / gigabytes);
      const ownCpu = (generator.cpuSeconds() - own) / gigabytes;
      note(`${generator.name}'s own CPU to ${verb} ${size.recordBytes} B, s/GB`, ownCpu);
      return result;
    };
    await untilQuiet(system.pids());
    note(`produce ${which}, records/s`, size.records / (await withCpu("write", 1, () => generator.produce(load))));
    note(`consume ${which}, MB/s`, await withCpu("read", size.readings, () => readingSpeed(generator, load)));
    await expectStored(admin, topic, size.records);
  });
}

/** The end offsets count markers too, so the records are counted by reading them. */
function transactions(system: System, perfTests: PerfTests, size: Size, note: Note): Promise<void> {
  return withTopic(system, { partitions: 12 }, async (topic) => {
    const load = { bootstrapServers: system.bootstrapServers, topic, ...size, inTransactions: true };
    await untilQuiet(system.pids());
    note(`transactions of ${size.recordBytes} B, records/s`, size.records / (await perfTests.produce(load)));
    note(`read_committed ${size.recordBytes} B, MB/s`, await readingSpeed(perfTests, load));
  });
}

function latency(system: System, perfTests: PerfTests, records: number, note: Note): Promise<void> {
  return withTopic(system, { partitions: 12 }, async (topic, admin) => {
    await untilQuiet(system.pids());
    const times = await perfTests.latencies({ bootstrapServers: system.bootstrapServers, topic, records });
    note("latency p99, ms", quantile(times, 0.99));
    note("median latency, ms", quantile(times, 0.5));
    await expectStored(admin, topic, records);
  });
}

/** From `kill -9` of a partition's leader to the next acknowledged write. */
function failover(system: System, leader: number, restart: boolean, note: Note): Promise<void> {
  return withTopic(system, { partitions: 3 }, async (topic) => {
    const producer = new Producer(env, { bootstrapServers: system.bootstrapServers, "retry.backoff.ms": 10 });
    const write = () => producer.send({ topic, partition: leader - 1, value: "a" });
    await write();
    await untilQuiet(system.pids());
    // The kill must fall anywhere between two heartbeats.
    await sleep(Math.random() * 250);
    const seconds = await timed(async () => {
      process.kill(system.brokerPid(leader), "SIGKILL");
      await write();
    });
    note("failover, s", seconds);
    await producer.close();
    if (restart) await system.start(leader);
  });
}

async function takeTurns(systems: System[], perfTests: PerfTests, plan: Plan, figures: Figures<SystemName>) {
  const noteFor =
    (system: System): Note =>
    (measure, value) =>
      figures.add(measure, system.name, value);
  for (let round = 1 - plan.warmUps; round <= plan.rounds; round++) {
    console.error(round < 1 ? "Warming up" : `Round ${round} of ${plan.rounds}`);
    const turn = async (measure: (system: System, note: Note) => Promise<void>): Promise<void> => {
      for (const system of round % 2 === 0 ? systems : systems.toReversed()) {
        await untilQuiet(systems.flatMap((each) => each.pids()));
        await measure(system, round < 1 ? () => {} : noteFor(system));
      }
    };
    for (const generator of [perfTests, kcat]) {
      for (const size of plan.loads) await turn((system, note) => throughput(system, generator, size, note));
    }
    for (const size of plan.loads) await turn((system, note) => transactions(system, perfTests, size, note));
    await turn((system, note) => latency(system, perfTests, plan.singleWrites, note));
    await turn(async (system, note) => note("memory, MiB", takePeakMiB(system.pids())));
  }
  for (let run = 1; run <= plan.restarts; run++) {
    for (const system of systems) await failover(system, ((run - 1) % 3) + 1, run < plan.restarts, noteFor(system));
  }
}

export async function sideBySide(plan: Plan): Promise<Figures<SystemName>> {
  const figures = new Figures<SystemName>(["tidemark", "kafka"]);
  await compileNode(KRAFT);
  const perfTests = await startPerfTests();
  const systems: System[] = [];
  try {
    for (const start of [startTidemark, startKafka]) {
      for (let run = 1; run < plan.restarts; run++) await (await coldStart(start, figures)).close();
      systems.push(await coldStart(start, figures));
    }
    await takeTurns(systems, perfTests, plan, figures);
    return figures;
  } finally {
    perfTests.close();
    await Promise.all(systems.map((system) => system.close()));
  }
}

/** Each is tidemark's median over Kafka's. Where there are several loads, it is the worst for tidemark. */
export function headlineRatios(figures: Figures<SystemName>): Record<string, number> {
  return {
    produce: Math.min(...figures.ratios("produce")),
    consume: Math.min(...figures.ratios("consume")),
    transactions: Math.min(...figures.ratios("transactions")),
    readCommitted: Math.min(...figures.ratios("read_committed")),
    latency: figures.ratios("latency")[0]!,
    memory: figures.ratios("memory")[0]!,
    startup: figures.ratios("startup")[0]!,
    failover: figures.ratios("failover")[0]!,
  };
}

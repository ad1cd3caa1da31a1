// The load generators. Each writes with acks=all and idempotence, and is otherwise on its default settings.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { appendFileSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { KAFKA_VERSION } from "../test/kafka/support/jars.ts";
import { compileJava, run } from "../test/kafka/support/jvm.ts";
import { cpuSeconds, finishedChildrenCpuSeconds } from "./processes.ts";
import { expectCount } from "./systems.ts";

/** How often Kafka Streams commits with exactly_once_v2. */
const TRANSACTION_MS = 100;

export interface Load {
  readonly bootstrapServers: string;
  readonly topic: string;
  readonly records: number;
  readonly recordBytes: number;
  /** Writes in transactions, and reads with `read_committed`. Only the perf tests can. */
  readonly inTransactions?: boolean;
}

/** A load resolves with the seconds that it took. `consume` fails unless it gets every record. */
export interface Generator {
  readonly name: string;
  /** What the generator itself has used so far. */
  cpuSeconds(): number;
  produce(load: Load): Promise<number>;
  consume(load: Load): Promise<number>;
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

const payloads = mkdtempSync(join(tmpdir(), "tidemark-payloads-"));
process.on("exit", () => rmSync(payloads, { recursive: true, force: true }));

/** A file of `count` lines, a multiple of 1,000. It is flushed, so that its write-back slows no run. */
function payloadFile(count: number, bytes: number): string {
  const path = join(payloads, `${count}x${bytes}`);
  if (existsSync(path)) return path;
  const thousand = Array.from({ length: 1000 }, () => `${randomBytes(bytes / 2).toString("hex")}\n`).join("");
  for (let lines = 1000; lines <= count; lines += 1000) appendFileSync(path, thousand, { flush: lines === count });
  return path;
}

const kcatConfig = (settings: string[]): string[] => settings.flatMap((setting) => ["-X", setting]);

export const kcat: Generator = {
  name: "kcat",
  cpuSeconds: finishedChildrenCpuSeconds,
  produce({ bootstrapServers, topic, records, recordBytes }) {
    const file = payloadFile(records, recordBytes);
    const config = kcatConfig(["acks=all", "enable.idempotence=true"]);
    return timed(() => run("kcat", ["-P", "-b", bootstrapServers, "-t", topic, ...config, "-l", file]));
  },
  consume: ({ bootstrapServers, topic, records }) =>
    timed(async () => {
      // With a full queue librdkafka stops fetching for a whole second, which would be all that is measured.
      const config = kcatConfig(["queued.min.messages=10000000", "queued.max.messages.kbytes=2097151"]);
      // An offset is named because librdkafka's search for "beginning" now and then stalls. See docs/performance.md.
      const until = ["-o", "0", "-c", String(records), "-e"];
      const args = ["-C", "-q", "-b", bootstrapServers, "-t", topic, ...config, ...until, "-f", "."];
      expectCount("kcat read", (await run("kcat", args, { maxBuffer: 2 * records })).stdout.length, records);
    }),
};

export interface PerfTests extends Generator {
  /** The milliseconds that each write took, with one in flight. */
  latencies(load: Omit<Load, "recordBytes">): Promise<number[]>;
  close(): void;
}

export async function startPerfTests(): Promise<PerfTests> {
  const { classpath } = await compileJava("bench/LoadGenerator.java", KAFKA_VERSION);
  const flags = ["-Xms512M", "-Xmx512M", "-XX:+UseParallelGC", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error"];
  const java = spawn("java", [...flags, "-cp", classpath, "LoadGenerator"], { stdio: ["pipe", "pipe", "inherit"] });
  const output = createInterface(java.stdout)[Symbol.asyncIterator]();

  /** Resolves with the last line that the tool printed. */
  async function tool(name: string, args: (string | number)[]): Promise<string> {
    java.stdin.write(`${[name, ...args].join("\t")}\n`);
    for (let last = ""; ;) {
      const { value, done } = await output.next();
      if (done) throw new Error(`Kafka's ${name} test failed: ${last}`);
      if (value === "done") return last;
      last = value;
    }
  }
  const target = ({ bootstrapServers, topic, records }: Load) =>
    ["--bootstrap-server", bootstrapServers, "--topic", topic, "--num-records", records] as const;

  return {
    name: "perf test",
    cpuSeconds: () => cpuSeconds([java.pid!]),
    async produce(load) {
      const payload = ["--payload-file", payloadFile(1000, load.recordBytes), "--throughput", -1];
      const config = ["--command-property", "acks=all", "enable.idempotence=true"];
      const transactions = load.inTransactions ? ["--transaction-duration-ms", TRANSACTION_MS] : [];
      const summary = await tool("produce", [...target(load), ...payload, ...transactions, ...config]);
      return load.records / Number(/ ([\d.]+) records\/sec/.exec(summary)![1]);
    },
    async consume(load) {
      const config = load.inTransactions ? ["--command-property", "isolation.level=read_committed"] : [];
      const [, , , , records, , , fetchMs] = (await tool("consume", [...target(load), ...config])).split(", ");
      expectCount("Kafka's consumer perf test read", Number(records), load.records);
      return Number(fetchMs) / 1000;
    },
    async latencies({ bootstrapServers, topic, records }) {
      const nanoseconds: number[] = JSON.parse(await tool("latency", [bootstrapServers, topic, records]));
      return nanoseconds.map((time) => time / 1e6);
    },
    close: () => void java.kill(),
  };
}

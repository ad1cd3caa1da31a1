// npm run bench. Progress goes to standard error, and the results to standard output.
import { readFileSync } from "node:fs";
import { cpus, totalmem } from "node:os";
import { messageOf } from "@tidemark/runtime";
import yargs from "yargs";
import { KAFKA_VERSION } from "../test/kafka/support/jars.ts";
import { run } from "../test/kafka/support/jvm.ts";
import { checkGrowth } from "./check.ts";
import { compaction } from "./compaction.ts";
import { rounded } from "./figures.ts";
import { gradeTimes } from "./grade.ts";
import { growth } from "./growth.ts";
import { producers } from "./producers.ts";
import { headlineRatios, sideBySide, type Plan } from "./side-by-side.ts";
import { timeToVerdict } from "./verdict.ts";

const PARTS = ["kafka", "verdict", "kafkajs", "growth", "compaction", "check", "grade"] as const;

const loads = (small: number, large: number, readings: number): Plan["loads"] => [
  { recordBytes: 100, records: small, readings },
  { recordBytes: 1024, records: large, readings },
];
const FULL: Plan = { warmUps: 3, rounds: 5, restarts: 5, loads: loads(2_400_000, 300_000, 4), singleWrites: 3000 };
const QUICK: Plan = { warmUps: 1, rounds: 1, restarts: 1, loads: loads(500_000, 50_000, 2), singleWrites: 1000 };

const { quick, json, only } = await yargs(process.argv.slice(2))
  .scriptName("npm run bench --")
  .options({
    quick: { type: "boolean", describe: "Shorter runs, and only the comparison with Apache Kafka" },
    json: { type: "boolean", describe: "Print JSON, with every run" },
    only: { choices: PARTS, describe: "Run one part" },
  })
  .version(false)
  .strict()
  .parse();
const parts = only ? [only] : quick ? ["kafka"] : PARTS;

async function checkTools(): Promise<void> {
  if (process.platform !== "linux") throw new Error("The benchmark reads /proc, so it runs only on Linux.");
  const tools = parts.some((part) => ["kafka", "verdict", "growth", "grade"].includes(part))
    ? ["javac --version", "mvn --version", "kcat -V"]
    : [];
  for (const [tool, flag] of tools.map((command) => command.split(" "))) {
    await run(tool!, [flag!]).catch(() => {
      throw new Error(`Cannot run ${tool}. The benchmark needs a JDK (17 or later), Maven and kcat.`);
    });
  }
}

const list = (values: Record<string, number>): string =>
  Object.entries(values)
    .map(([name, value]) => `- ${name}: ${rounded(value)}`)
    .join("\n");

// An exit, unlike a signal, removes the payload files.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

try {
  await checkTools();
  const machine = `${cpus().length} cores of ${cpus()[0]!.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  // Neither system chooses a congestion control, so the sockets of both have the machine's. It moves the figures.
  const congestionControl = readFileSync("/proc/sys/net/ipv4/tcp_congestion_control", "utf8").trim();
  const results: Record<string, unknown> = { machine, congestionControl, node: process.version, kafka: KAFKA_VERSION };
  const show = (...blocks: string[]): void => {
    if (!json) console.log(`${blocks.join("\n\n")}\n`);
  };
  show(`${machine}, TCP with ${congestionControl}, Node ${process.version}, Apache Kafka ${KAFKA_VERSION}`);
  if (parts.includes("kafka")) {
    const figures = await sideBySide(quick ? QUICK : FULL);
    Object.assign(results, { ratios: headlineRatios(figures), runs: figures });
    show(figures.markdown(), "tidemark ÷ Kafka:", list(headlineRatios(figures)));
  }
  if (parts.includes("verdict")) {
    const figures = await timeToVerdict(3);
    results.verdict = figures;
    show(figures.markdown());
  }
  if (parts.includes("kafkajs")) {
    const figures = await producers(3, quick ? 100_000 : 200_000);
    results.producers = figures;
    show(figures.markdown());
  }
  if (parts.includes("growth")) {
    const { figures, restart } = await growth();
    Object.assign(results, { growth: figures, restart });
    show(figures.markdown(), list(restart));
  }
  if (parts.includes("compaction")) {
    const figures = await compaction();
    results.compaction = figures;
    show("Compacting 1 GiB:", list(figures));
  }
  if (parts.includes("check")) {
    const figures = await checkGrowth(3);
    results.check = figures;
    show(figures.markdown());
  }
  if (parts.includes("grade")) {
    const figures = await gradeTimes(quick ? 1 : 3);
    results.grade = figures;
    show(figures.markdown());
  }
  if (json) console.log(JSON.stringify(results));
} catch (error) {
  console.error(messageOf(error));
  process.exit(1);
}

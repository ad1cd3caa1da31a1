// Kills, pauses and cuts real processes at random under load, and lets the ledger judge. See docs/testing.md.
import { spawn } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { stringify } from "yaml";
import yargs from "yargs";
import { bundle } from "../support/bundle.mjs";
import { watchMemory } from "./memory.mjs";

const root = fileURLToPath(new URL("../../..", import.meta.url));
const { kills, seed } = yargs(process.argv.slice(2))
  .scriptName("npm run suite -- chaos")
  .options({
    kills: { type: "number", default: 10, describe: "How many times to kill -9 a node" },
    seed: { type: "number", default: 1, describe: "Chooses the schedule; the timing is real, and differs each run" },
  })
  .check((argv) => [argv.kills, argv.seed].every((n) => Number.isInteger(n) && n > 0) || "Give whole numbers from 1.")
  .strict()
  .parseSync();

// Node 20 runs no TypeScript, so the steps are bundled first.
const { chaosSteps } = await import(await bundle({ name: "chaos", trial: new URL("steps.ts", import.meta.url) }));

const HARMS = "refused unknown lost duplicated reordered readThenLost diverged skipped torn abortedRead hanging".split(
  " ",
);

const file = `${root}.cache/chaos-${seed}.yaml`;
mkdirSync(`${root}.cache`, { recursive: true });
writeFileSync(
  file,
  stringify(
    {
      brokers: 4,
      cluster: {
        "auto.leader.rebalance.enable": true,
        "leader.imbalance.check.interval.seconds": 7,
        "min.insync.replicas": 2,
        "transaction.version": 2,
      },
      topics: {
        load: { partitions: 4, replicationFactor: 3, config: { "segment.bytes": 1 << 18 } },
        debits: { partitions: 2, replicationFactor: 3 },
        credits: { partitions: 2, replicationFactor: 3 },
      },
      producers: { plain: {}, bank: { "transactional.id": "bank", "max.block.ms": 300_000 } },
      producer: { acks: "all", "enable.idempotence": true, "delivery.timeout.ms": 300_000 },
      steps: chaosSteps(seed, kills),
      expect: Object.fromEntries(HARMS.map((count) => [count, 0])),
    },
    { collectionStyle: "flow", flowCollectionPadding: false, lineWidth: 0, aliasDuplicateObjects: false },
  ),
);

const drill = spawn(process.execPath, [`${root}dist/cli.js`, "drill", file, "--json"], {
  stdio: ["ignore", "pipe", "inherit"],
});
const memory = watchMemory(drill.pid, "broker-child.js 4");
const report = await text(drill.stdout);
const peaks = memory.stop();
const { passed, problems, expectations, ledger, timeline, tookMs } = JSON.parse(report);
const count = (kind) => timeline.filter((entry) => entry.kind === kind).length;
if (!passed) for (const entry of timeline) console.log(entry.atMs, entry.text);
const killed = timeline.filter((entry) => entry.text.endsWith(" is killed")).length;
console.log(
  `${killed} kills, ${count("leader-elected")} elections, ${count("log-truncated")} truncations and ` +
    `${count("process-exited")} crashes in ${Math.round(tookMs / 1000)} s (${file})`,
);
console.log(JSON.stringify({ problems, unmet: expectations.filter(({ met }) => !met), ledger }));
console.log(`Broker 4 held at most ${peaks.join(", ")} MiB, in equal parts of the run.`);
process.exitCode = passed ? 0 : 1;

// Kills, pauses and cuts real processes at random under load, and lets the ledger judge. See docs/testing.md.
import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { uniformInt } from "pure-rand/distribution/uniformInt";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";
import { stringify } from "yaml";
import yargs from "yargs";

const root = fileURLToPath(new URL("../..", import.meta.url));
const { kills, seed } = yargs(process.argv.slice(2))
  .scriptName("npm run test:chaos --")
  .options({
    kills: { type: "number", default: 10, describe: "How many times to kill -9 a node" },
    seed: { type: "number", default: 1, describe: "Chooses the schedule; the timing is real, and differs each run" },
  })
  .check((argv) => [argv.kills, argv.seed].every((n) => Number.isInteger(n) && n > 0) || "Give whole numbers from 1.")
  .strict()
  .parseSync();

const generator = xoroshiro128plus(seed);
generator.jump();
const between = (low, high) => uniformInt(generator, low, high);
const take = (items) => items.splice(between(0, items.length - 1), 1)[0];

/** Up to three nodes die, the rest may be paused or cut off, and then all is mended and writes must resume. */
function round(killsLeft) {
  const nodes = [1, 2, 3, "controller"];
  const victims = Array.from({ length: Math.min(between(1, 3), killsLeft) }, () => take(nodes));
  const other = take(nodes);
  const [fault, repair] = take([
    [[{ pause: other }], [{ resume: other }]],
    [[{ isolate: other }], ["heal"]],
    [[{ cut: [other, victims[0]] }], ["heal"]],
    [[], []],
  ]);
  const deaths = victims.flatMap((node) => [{ wait: between(0, 400) }, { kill: node }]);
  const controllerFirst = victims.toSorted((a, b) => (b === "controller") - (a === "controller"));
  const starts = controllerFirst.map((node) => ({ start: node }));
  const resumed = { until: { newAcks: 200, timeoutMs: 60_000 } };
  return {
    killed: victims.length,
    steps: [...fault, ...deaths, { wait: between(0, 2500) }, ...repair, ...starts, resumed],
  };
}

const steps = [{ traffic: { perSecond: 2000 } }, { until: { acked: 200 } }];
for (let left = kills; left > 0;) {
  const next = round(left);
  steps.push(...next.steps);
  left -= next.killed;
}
const file = `${root}.cache/chaos-${seed}.yaml`;
mkdirSync(`${root}.cache`, { recursive: true });
writeFileSync(
  file,
  stringify({
    cluster: { "auto.leader.rebalance.enable": true, "leader.imbalance.check.interval.seconds": 7 },
    topic: { partitions: 3, replicationFactor: 3, config: { "min.insync.replicas": 2, "segment.bytes": 1 << 18 } },
    producer: { acks: "all", "enable.idempotence": true, "delivery.timeout.ms": 300_000 },
    steps,
    expect: { refused: 0, unknown: 0, lost: 0, duplicated: 0, reordered: 0, readThenLost: 0, diverged: 0 },
  }),
);

const run = spawnSync(process.execPath, [`${root}dist/cli.js`, "drill", file, "--json"], {
  stdio: ["ignore", "pipe", "inherit"],
  maxBuffer: 1 << 30,
});
const { passed, ledger, timeline, tookMs } = JSON.parse(String(run.stdout));
const count = (kind) => timeline.filter((entry) => entry.kind === kind).length;
// The timeline leaves out the exits that were asked for, so any that it has is a crash.
const crashes = timeline.filter(({ kind }) => kind === "process-exited");
if (!passed || crashes.length > 0) for (const { atMs, text } of timeline) console.log(atMs, text);
console.log(
  `${kills} kills, ${count("leader-elected")} elections, ${count("log-truncated")} truncations and ` +
    `${crashes.length} crashes in ${Math.round(tookMs / 1000)} s (${file})`,
);
console.log(JSON.stringify(ledger));
process.exitCode = passed && crashes.length === 0 ? 0 : 1;

// npm run suite -- NAME [--quick] [options]. It runs one of the suites that `npm test` leaves out. See docs/testing.md.
import { spawnSync } from "node:child_process";

const seeds = (name) => ["node", `test/seeds/${name}/main.mjs`];
const vitest = (name) => ["vitest", "run", "--mode", name];
const IN_NAMESPACES = ["unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"];
const MARKED_QUICK = ["-t", "quick"];
const NOT_MARKED_LONG = ["-t", "^(?!.*[(]long[)])"];

/**
 * `quick` holds the arguments that cut a long suite down to the part that CI runs. A suite needs a fresh dist/, unless
 * it `bundlesItself`.
 */
const SUITES = {
  soak: { command: seeds("soak"), bundlesItself: true, quick: ["--seeds", "35", "--jobs", "1"] },
  judge: { command: seeds("judge"), bundlesItself: true, quick: ["--seeds", "30", "--jobs", "1"] },
  "page-judge": { command: seeds("page-judge"), bundlesItself: true, quick: ["--seeds", "18", "--jobs", "1"] },
  chaos: { command: seeds("chaos") },
  kafka: { command: vitest("kafka"), quick: MARKED_QUICK },
  alerts: { command: vitest("alerts") },
  browser: { command: vitest("browser") },
  drills: { command: vitest("drills"), quick: NOT_MARKED_LONG },
  etcd: { command: [...IN_NAMESPACES, ...vitest("etcd")] },
  grades: { command: vitest("grades"), quick: MARKED_QUICK },
  interop: { command: vitest("interop"), quick: NOT_MARKED_LONG },
  package: { command: vitest("package"), bundlesItself: true },
};

const [name, ...options] = process.argv.slice(2);
if (!Object.hasOwn(SUITES, name)) {
  console.error(`Name a suite, as in "npm run suite -- soak". The suites are ${Object.keys(SUITES).join(", ")}.`);
  process.exit(2);
}
const { command, bundlesItself, quick = [] } = SUITES[name];
if (!bundlesItself) await import("./build.mjs");
const [program, ...args] = [...command, ...options.flatMap((option) => (option === "--quick" ? quick : option))];
const { status, error } = spawnSync(program, args, { stdio: "inherit" });
if (error) console.error(`The ${name} suite needs ${program}, which did not start: ${error.message}`);
process.exitCode = status ?? 1;

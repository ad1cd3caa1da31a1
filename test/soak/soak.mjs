// Runs the simulator's random fault schedules over many seeds. See docs/testing.md.
import { readFileSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";
import yargs from "yargs";
import { MUTANTS } from "./mutants.mjs";

const root = fileURLToPath(new URL("../..", import.meta.url));
const { dependencies } = JSON.parse(readFileSync(`${root}package.json`, "utf8"));

const argv = yargs(process.argv.slice(2))
  .scriptName("npm run soak --")
  .options({
    from: { type: "number", default: 1, describe: "The first seed" },
    seeds: { type: "number", default: 10_000, describe: "How many seeds to run" },
    seed: { type: "number", describe: "Replay one seed, and print its history" },
    mutants: { type: "array", string: true, describe: "Undo these guards, or all, and demand that each is caught" },
  })
  .check(({ from, seeds, seed = 1, mutants = [] }) => {
    const unknown = mutants.find((name) => !Object.hasOwn(MUTANTS, name));
    if (unknown) return `There is no mutant "${unknown}". Choose among ${Object.keys(MUTANTS).join(", ")}.`;
    return [from, seeds, seed].every((n) => Number.isInteger(n) && n > 0) || "Seeds are whole numbers from 1.";
  })
  .strict()
  .parseSync();

async function load(name) {
  const outfile = `${root}.cache/soak/${name ?? "intact"}.mjs`;
  const mutate = (bundler) => {
    const { file, guard, without } = MUTANTS[name];
    bundler.onLoad({ filter: new RegExp(`${file}$`) }, ({ path }) => {
      const parts = readFileSync(path, "utf8").split(guard);
      if (parts.length !== 2) throw new Error(`${file} must hold the guard of ${name} exactly once`);
      return { contents: parts.join(without), loader: "ts" };
    });
  };
  const contents = `export * from "@tidemark/simulator/soak/trial"; export { describeEvent } from "@tidemark/protocol";`;
  await build({
    stdin: { contents, resolveDir: root },
    outfile,
    bundle: true,
    format: "esm",
    platform: "node",
    external: Object.keys(dependencies),
    plugins: name ? [{ name, setup: mutate }] : [],
  });
  return import(pathToFileURL(outfile).href);
}

async function replay(seed, mutant) {
  const { runTrial, describeEvent } = await load(mutant);
  const { events, failure } = await runTrial(seed);
  for (const event of events)
    console.log(((event.time - events[0].time) / 1000).toFixed(3).padStart(8), describeEvent(event));
  console.log(failure ? `Seed ${seed} fails: ${failure}` : `Seed ${seed} passes.`);
  return failure === undefined;
}

async function soak() {
  const { runTrial } = await load();
  const totals = { seeds: 0, failures: 0, records: 0, faults: 0, elections: 0, truncations: 0 };
  const [startedAt, cpuAtStart] = [performance.now(), process.cpuUsage()];
  for (let seed = argv.from; seed < argv.from + argv.seeds; seed++) {
    const { failure, records, events } = await runTrial(seed);
    const count = (test) => events.filter(test).length;
    totals.seeds++;
    totals.records += records;
    totals.faults += count(({ action }) => action && !["heal", "start", "resume"].includes(action));
    totals.elections += count(({ kind }) => kind === "leader-elected");
    totals.truncations += count(({ kind }) => kind === "log-truncated");
    if (failure) {
      totals.failures++;
      console.log(`Seed ${seed} fails: ${failure}\n  Replay it with: npm run soak -- --seed ${seed}`);
    }
    if (totals.seeds % 1000 === 0) console.error(`${totals.seeds} of ${argv.seeds} seeds`);
  }
  const { user, system } = process.cpuUsage(cpuAtStart);
  const perSecond = (seconds) => (totals.seeds / seconds).toFixed(1);
  const counts = Object.entries(totals).map(([name, total]) => `${total} ${name}`);
  console.log(counts.join(", "));
  console.log(
    `${perSecond((performance.now() - startedAt) / 1e3)} seeds a second, ${perSecond((user + system) / 1e6)} a CPU second`,
  );
  return totals.failures === 0;
}

async function hunt(name) {
  const { runTrial } = await load(name);
  for (let seed = argv.from; seed < argv.from + argv.seeds; seed++) {
    const { failure } = await runTrial(seed);
    if (failure === undefined) continue;
    console.log(`${name}: ${MUTANTS[name].about}\n  caught at seed ${seed}: ${failure}`);
    return true;
  }
  console.log(`${name}: NOT CAUGHT in ${argv.seeds} seeds`);
  return false;
}

const results = [];
if (argv.seed !== undefined) results.push(await replay(argv.seed, argv.mutants?.[0]));
else if (argv.mutants === undefined) results.push(await soak());
else for (const name of argv.mutants.length > 0 ? argv.mutants : Object.keys(MUTANTS)) results.push(await hunt(name));
process.exitCode = results.every(Boolean) ? 0 : 1;

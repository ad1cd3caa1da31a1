// The command line of the soak and the judge: many seeds on every core, one seed told in full, or a hunt for mutants.
// A suite's trial exports `runTrial(seed, mutant)`, which gives `{ failure, counts, story }`.
import { once } from "node:events";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import yargs from "yargs";
import { bundle } from "./bundle.mjs";

const readArguments = (suite) =>
  yargs(process.argv.slice(2))
    .scriptName(`npm run suite -- ${suite.name}`)
    .options({
      from: { type: "number", default: 1, describe: "The first seed" },
      seeds: { type: "number", default: 10_000, describe: "How many seeds to run" },
      seed: { type: "number", describe: "Replay one seed, and print its history" },
      mutants: { type: "array", string: true, describe: "Undo these guards, or all, and demand that each is caught" },
      jobs: { type: "number", default: availableParallelism(), describe: "How many threads to use" },
    })
    .check(({ from, seeds, seed = 1, jobs, mutants = [] }) => {
      const unknown = mutants.find((name) => !Object.hasOwn(suite.mutants, name));
      if (unknown) return `There is no mutant "${unknown}". Choose among ${Object.keys(suite.mutants).join(", ")}.`;
      const areWhole = [from, seeds, seed, jobs].every((n) => Number.isInteger(n) && n > 0);
      return areWhole || "Seeds and jobs are whole numbers from 1.";
    })
    .strict()
    .parseSync();

const inEachJob = ({ jobs }, work) => Promise.all(Array.from({ length: jobs }, work));

async function runSeeds(job, onTrial) {
  // A trial that loops until its memory is gone cannot report itself, so the thread notes each seed that it begins.
  const begun = new Float64Array(new SharedArrayBuffer(Float64Array.BYTES_PER_ELEMENT));
  // Nearly all that a trial allocates is soon garbage, so a large young generation saves copying it.
  const options = { workerData: { ...job, begun }, resourceLimits: { maxYoungGenerationSizeMb: 192 } };
  try {
    await once(new Worker(new URL("worker.mjs", import.meta.url), options).on("message", onTrial), "exit");
  } catch (cause) {
    throw begun[0] === 0 ? cause : new Error(`Seed ${begun[0]} ended its thread.`, { cause });
  }
}

async function replay(suite, { seed, mutants: [name] = [] }) {
  const { runTrial } = await import(await bundle(suite, name));
  const { story, failure } = await runTrial(seed, suite.mutants[name]);
  console.log(`${story().join("\n")}\nSeed ${seed} ${failure ? `fails: ${failure}` : "passes."}`);
  return failure === undefined;
}

async function runAll(suite, argv) {
  const url = await bundle(suite);
  const totals = {};
  const [startedAt, cpuAtStart] = [performance.now(), process.cpuUsage()];
  const note = ({ seed, failure, counts }) => {
    for (const [name, count] of Object.entries(counts)) totals[name] = (totals[name] ?? 0) + count;
    if (failure)
      console.log(`Seed ${seed} fails: ${failure}\n  Replay it with: npm run suite -- ${suite.name} --seed ${seed}`);
    if (totals.seeds % 1000 === 0) console.error(`${totals.seeds} of ${argv.seeds} seeds`);
  };
  const taken = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
  await inEachJob(argv, () => runSeeds({ url, from: argv.from, seeds: argv.seeds, taken }, note));

  const { user, system } = process.cpuUsage(cpuAtStart);
  const perSecond = (seconds) => (totals.seeds / seconds).toFixed(1);
  const counts = Object.entries(totals).map(([name, total]) => `${total} ${name}`);
  console.log(counts.join(", "));
  console.log(
    `${perSecond((performance.now() - startedAt) / 1e3)} seeds a second, ${perSecond((user + system) / 1e6)} a CPU second`,
  );
  return totals.seeds === argv.seeds && totals.failures === 0;
}

async function hunt(suite, argv, name) {
  const mutant = suite.mutants[name];
  let last;
  // A mutant that few seeds catch names one that does. If the code changes, the hunt goes on from there.
  const [from, seeds] = [Math.max(argv.from, mutant.from ?? 1), argv.seeds];
  await runSeeds({ url: await bundle(suite, name), from, seeds, mutant }, (trial) => (last = trial));
  if (last?.failure) console.log(`${name}: ${mutant.about}\n  caught at seed ${last.seed}: ${last.failure}`);
  else console.log(`${name}: NOT CAUGHT in ${argv.seeds} seeds`);
  return last?.failure !== undefined;
}

async function huntAll(suite, argv, names) {
  const caught = [];
  await inEachJob(argv, async () => {
    while (names.length > 0) caught.push(await hunt(suite, argv, names.shift()));
  });
  return caught.every(Boolean);
}

export async function runSuite(suite) {
  const argv = readArguments(suite);
  const { seed, mutants } = argv;
  let passed;
  if (seed !== undefined) passed = await replay(suite, argv);
  else if (mutants === undefined) passed = await runAll(suite, argv);
  else passed = await huntAll(suite, argv, mutants.length > 0 ? [...new Set(mutants)] : Object.keys(suite.mutants));
  process.exitCode = passed ? 0 : 1;
}

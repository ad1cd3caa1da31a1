// Runs some seeds in a thread of its own, and posts a summary of each.
import { parentPort, workerData } from "node:worker_threads";

// Threads share `taken`, a count of the seeds begun. Mixes differ in cost, so a fixed share would leave some idle.
const { url, from, seeds, mutant, begun, taken = new Int32Array(1) } = workerData;
const { isFor = () => true, runTrial } = await import(url);

for (let passedOver = 0, next; (next = Atomics.add(taken, 0, 1)) < seeds + passedOver;) {
  const seed = from + next;
  if (mutant && !isFor(seed, mutant)) {
    passedOver++;
    continue;
  }
  begun[0] = seed;
  const { failure, counts } = await runTrial(seed, mutant);
  parentPort.postMessage({ seed, failure, counts: { seeds: 1, failures: failure ? 1 : 0, ...counts } });
  if (failure && mutant) break;
}

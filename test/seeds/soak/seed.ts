// One seed of the soak, in the form that test/seeds runs.
import { describeEvent } from "@tidemark/wording";
import { mixOf, runTrial as runSoakTrial } from "./trial.ts";

/** A mutant that only one mix of faults can show names that mix. */
export const isFor = (seed, { mix }) => mix === undefined || mixOf(seed) === mix;

export async function runTrial(seed) {
  const { failure, records, events } = await runSoakTrial(seed);
  const count = (test) => events.filter(test).length;
  const counts = {
    records,
    faults: count(({ action }) => action && !["heal", "start", "resume"].includes(action)),
    elections: count(({ kind }) => kind === "leader-elected"),
    truncations: count(({ kind }) => kind === "log-truncated"),
  };
  const line = (event) => `${((event.time - events[0].time) / 1000).toFixed(3).padStart(8)} ${describeEvent(event)}`;
  return { failure, counts, story: () => [`The mix is ${mixOf(seed)}.`, ...events.map(line)] };
}

// Runs the simulator's random fault schedules over many seeds. See docs/testing.md.
import { runSuite } from "../seeds/run.mjs";
import { MUTANTS } from "./mutants.mjs";

await runSuite({ name: "soak", trial: new URL("trial.ts", import.meta.url), mutants: MUTANTS });

// Runs the simulator's random fault schedules over many seeds. See docs/testing.md.
import { runSuite } from "../support/run.mjs";
import { MUTANTS } from "./mutants.mjs";

await runSuite({ name: "soak", trial: new URL("seed.ts", import.meta.url), mutants: MUTANTS });

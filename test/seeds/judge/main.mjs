// Checks the verdicts of random drills against what really happened. See docs/testing.md.
import { runSuite } from "../support/run.mjs";
import { MUTANTS } from "./mutants.mjs";

await runSuite({ name: "judge", trial: new URL("trial.ts", import.meta.url), mutants: MUTANTS });

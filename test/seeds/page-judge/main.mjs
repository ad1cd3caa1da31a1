// Checks what the page is sent, frame by frame, against the simulator's own state. See docs/testing.md.
import { runSuite } from "../support/run.mjs";
import { MUTANTS } from "./mutants.mjs";

await runSuite({ name: "page-judge", trial: new URL("trial.ts", import.meta.url), mutants: MUTANTS });

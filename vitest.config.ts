import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

/** What `npm test` runs: every test that needs only Node. */
const NODE_ALONE = {
  include: ["packages/*/src/**/*.test.ts", "test/{simulated,processes,manual,seeds}/**/*.test.ts"],
  // Tests on real processes often wait, which leaves room for one more worker than there are cores.
  maxWorkers: availableParallelism() + 1,
  // A worker loads the packages once, and not for each file.
  isolate: false,
  // Each of the hundreds of commands that the tests start would read the certificates.
  env: { NODE_EXTRA_CA_CERTS: "" },
  testTimeout: 180_000,
  hookTimeout: 90_000,
};

/** The suites that need other programs. `npm run suite` passes a suite's name as the mode. */
const SUITES = {
  alerts: { testTimeout: 90_000 },
  browser: { testTimeout: 120_000, hookTimeout: 60_000 },
  // Drills mostly wait for failure timers, so several run at a time.
  drills: { fileParallelism: false, maxConcurrency: 4, testTimeout: 360_000 },
  etcd: {
    globalSetup: "test/programs/etcd/support/network.ts",
    testTimeout: 180_000,
    hookTimeout: 90_000,
    expect: { poll: { timeout: 45_000, interval: 50 } },
  },
  // A grade spends much of its time waiting, so three fit on two cores.
  grades: { fileParallelism: false, maxConcurrency: 3, testTimeout: 600_000, hookTimeout: 600_000 },
  interop: {
    globalSetup: "test/programs/interop/support/install.ts",
    // The tests mostly wait for clients' timers, so they overlap.
    maxWorkers: 3,
    maxConcurrency: 10,
    testTimeout: 400_000,
    hookTimeout: 400_000,
    expect: { poll: { timeout: 180_000, interval: 200 } },
  },
  kafka: { include: ["test/kafka/*.test.ts"], testTimeout: 600_000 },
  package: { testTimeout: 300_000, hookTimeout: 60_000 },
};

export default defineConfig(({ mode }) => ({
  // Node 20 lacks `await using`, so the transform has to rewrite it.
  oxc: { target: "node20" },
  test:
    mode in SUITES
      ? { include: [`test/programs/${mode}/*.test.ts`], reporters: "verbose", ...SUITES[mode] }
      : NODE_ALONE,
}));

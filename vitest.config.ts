import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  // Node 20 lacks `await using`, so the transform has to rewrite it.
  oxc: { target: "node20" },
  test: {
    // Suites that need other programs have folders of their own under test/, and their own commands.
    include: ["packages/*/src/**/*.test.ts", "test/*.test.ts", "test/rules/*.test.ts"],
    // Tests on real processes often wait, which leaves room for one more worker than there are cores.
    maxWorkers: availableParallelism() + 1,
    // A worker loads the packages once, and not for each file.
    isolate: false,
    // Each of the hundreds of commands that the tests start would read them.
    env: { NODE_EXTRA_CA_CERTS: "" },
    testTimeout: 180_000,
    hookTimeout: 90_000,
  },
});

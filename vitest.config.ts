import { defineConfig } from "vitest/config";

export default defineConfig({
  // Node 20 lacks `await using`, so the transform has to rewrite it.
  oxc: { target: "node20" },
  test: {
    // Suites that need other programs have folders of their own under test/, and their own commands.
    include: ["packages/*/src/**/*.test.ts", "test/*.test.ts", "test/rules/*.test.ts"],
    // Tests on real processes mostly wait, so no core is kept free.
    maxWorkers: "100%",
    testTimeout: 180_000,
    hookTimeout: 90_000,
  },
});

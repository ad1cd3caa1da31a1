import { defineConfig } from "vitest/config";

export default defineConfig({
  // Node 20 lacks `await using`, so the transform has to rewrite it.
  oxc: { target: "node20" },
  test: {
    // Suites that need other programs have folders of their own under test/, and their own commands.
    include: ["packages/*/src/**/*.test.ts", "test/*.test.ts", "test/rules/*.test.ts"],
    testTimeout: 90_000,
    hookTimeout: 90_000,
  },
});

import { defineConfig } from "vitest/config";

export default defineConfig({
  oxc: { target: "node20" },
  test: {
    include: ["test/interop/*.test.ts"],
    globalSetup: "test/interop/install.ts",
    // The tests mostly wait for clients' timers, so they overlap.
    maxWorkers: 3,
    maxConcurrency: 10,
    testTimeout: 400_000,
    hookTimeout: 400_000,
    expect: { poll: { timeout: 180_000, interval: 200 } },
    reporters: "verbose",
  },
});

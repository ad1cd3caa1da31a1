import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/grades/*.test.ts"],
    testTimeout: 600_000,
    hookTimeout: 600_000,
    // A grade spends much of its time waiting, so three fit on two cores.
    fileParallelism: false,
    maxConcurrency: 3,
    reporters: "verbose",
  },
});

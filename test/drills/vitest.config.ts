import { defineConfig } from "vitest/config";

export default defineConfig({
  oxc: { target: "node20" },
  test: {
    include: ["test/drills/*.test.ts"],
    // Drills mostly wait for failure timers, so several run at a time.
    fileParallelism: false,
    maxConcurrency: 4,
    testTimeout: 360_000,
    reporters: "verbose",
  },
});

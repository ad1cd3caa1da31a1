import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/grades/*.test.ts"],
    testTimeout: 400_000,
    hookTimeout: 400_000,
    maxConcurrency: 3,
    reporters: "verbose",
  },
});

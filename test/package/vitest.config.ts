import { defineConfig } from "vitest/config";

export default defineConfig({
  test: { include: ["test/package/*.test.ts"], testTimeout: 300_000, hookTimeout: 60_000, reporters: "verbose" },
});

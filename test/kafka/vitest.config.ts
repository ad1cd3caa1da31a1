import { defineConfig } from "vitest/config";

export default defineConfig({
  oxc: { target: "node20" },
  test: { include: ["test/kafka/*.test.ts"], testTimeout: 600_000, reporters: "verbose" },
});

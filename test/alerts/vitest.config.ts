import { defineConfig } from "vitest/config";

export default defineConfig({
  oxc: { target: "node20" },
  test: { include: ["test/alerts/*.test.ts"], testTimeout: 90_000, reporters: "verbose" },
});

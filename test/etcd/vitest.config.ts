import { defineConfig } from "vitest/config";

export default defineConfig({
  oxc: { target: "node20" },
  test: {
    include: ["test/etcd/*.test.ts"],
    globalSetup: "test/etcd/network.ts",
    testTimeout: 180_000,
    hookTimeout: 90_000,
    expect: { poll: { timeout: 45_000, interval: 50 } },
    reporters: "verbose",
  },
});

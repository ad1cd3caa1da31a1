import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { testStoreContract } from "../../test/store-contract.ts";
import { LevelStore } from "./level-store.ts";

testStoreContract(() => {
  const dir = mkdtempSync(join(tmpdir(), "tidemark-test-"));
  let store: LevelStore | undefined;
  onTestFinished(async () => {
    await store?.close();
    rmSync(dir, { recursive: true });
  });
  return async () => {
    await store?.close();
    return (store = new LevelStore(dir));
  };
});

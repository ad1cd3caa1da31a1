import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { launch, scratchFolder, tidemark, up } from "../support/command.ts";

// Only on Linux does a broker load koffi, for sendfile.
test.runIf(process.platform === "linux")("a broker serves large reads where koffi cannot load", async () => {
  const [dir, scratch] = [scratchFolder(), scratchFolder()];
  const [preload, wasAsked] = [join(scratch, "no-koffi.cjs"), join(scratch, "was-asked")];
  writeFileSync(
    preload,
    `const Module = require("node:module");
    const load = Module._load;
    Module._load = function (name) {
      if (name !== "koffi") return load.apply(this, arguments);
      require("node:fs").writeFileSync(${JSON.stringify(wasAsked)}, "");
      throw new Error("Cannot find the native Koffi module");
    };`,
  );
  vi.stubEnv("NODE_OPTIONS", `--require ${JSON.stringify(preload)}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  const cluster = await up(dir, "--brokers", 1, "--port", 0);
  const lines = Array.from({ length: 2000 }, (_, index) => `${String(index).padEnd(500, ".")}\n`).join("");
  await launch(["produce", "--topic", "large", "--dir", dir], lines).ended;

  const read = await tidemark("consume", "--topic", "large", "--from-beginning", "--exit-at-end", "--dir", dir);

  expect(read.stdout).toBe(lines);
  expect(existsSync(wasAsked)).toBe(true);
  cluster.child.kill("SIGINT");
  await cluster.ended;
});

// The fixture was written by `tidemark up`, and must never be written again: it stands for the folders that users have.
// It holds a topic of several segments and two leader epochs, and a group's commit. Broker 1 was stopped after ten
// records; the other nodes were killed after eighteen.
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { FORMAT_VERSION } from "@tidemark/runtime";
import { expect, test } from "vitest";
import { launch, PATIENTLY, scratchFolder, tidemark, up } from "./support.ts";

const VERSIONS = Array.from({ length: FORMAT_VERSION }, (_, index) => index + 1);
const lines = (from, to) => Array.from({ length: to - from }, (_, index) => `${from + index}\n`).join("");

function copyOfFixture(version) {
  const dir = scratchFolder();
  cpSync(new URL(`fixtures/format-${version}`, import.meta.url), dir, { recursive: true });
  return dir;
}

function contents(dir) {
  const entries = readdirSync(dir, { recursive: true, withFileTypes: true });
  const paths = entries.map((entry) => [join(entry.parentPath, entry.name), entry.isFile()]);
  return Object.fromEntries(paths.map(([path, isFile]) => [path, isFile && readFileSync(path, "hex")]));
}

test.each(VERSIONS)("a data folder of format %i opens whole", async (version) => {
  const dir = copyOfFixture(version);
  await up(dir, "--port", 0, "--set", "broker.session.timeout.ms=3000");
  const orders = ["--dir", dir, "--topic", "orders"];
  const consume = async (...args) => (await tidemark("consume", ...orders, "--exit-at-end", ...args)).stdout;

  expect(await launch(["produce", ...orders], "18\n").ended).toMatchObject({ code: 0 });
  expect(await consume("--from-beginning")).toBe(lines(0, 19));
  expect(await consume("--group", "readers")).toBe(lines(10, 19));
  expect((await tidemark("topics", "--describe", ...orders)).stdout).toContain("segment.bytes=400");
  const segment = (broker) => readFileSync(join(dir, `broker-${broker}/orders-0/${"15".padStart(20, "0")}.log`), "hex");
  await expect.poll(() => segment(1), PATIENTLY).toBe(segment(2));
  expect(readFileSync(join(dir, "events.jsonl"), "utf8")).not.toMatch(/log-damaged|log-truncated/);
});

test.each([
  ["up", ".", ["--port", 0]],
  ["controller", "controller", ["--listen", "127.0.0.1:0"]],
  ["broker", "broker-1", ["--id", 1, "--listen", "127.0.0.1:0", "--controller", "http://127.0.0.1:1"]],
])("%s refuses a folder of a newer format, and leaves it untouched", async (command, folder, args) => {
  const dir = join(copyOfFixture(FORMAT_VERSION), folder);
  const identity = JSON.parse(readFileSync(join(dir, "tidemark.json"), "utf8"));
  writeFileSync(join(dir, "tidemark.json"), JSON.stringify({ ...identity, formatVersion: FORMAT_VERSION + 1 }));
  const before = contents(dir);
  expect(await tidemark(command, "--dir", dir, ...args)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Upgrade tidemark"),
  });
  expect(contents(dir)).toEqual(before);
});

// Each fixture was written by `tidemark up`, and must never be written again: it stands for the folders that users have.
// It holds a topic of several segments and two leader epochs, and a group's commit. Broker 1 was stopped after ten
// records; the other nodes were killed after eighteen. Format 2 is that folder opened again, given a compacted topic,
// and killed. Format 3 is that one again, killed while a group of the consumer protocol had a member.
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Admin } from "@tidemark/cli";
import { FORMAT_VERSION } from "@tidemark/runtime";
import { expect, onTestFinished, test } from "vitest";
import { launch, PATIENTLY, scratchFolder, tidemark, up } from "../support/command.ts";

const VERSIONS = Array.from({ length: FORMAT_VERSION }, (_, index) => index + 1);
const lines = (from, to) => Array.from({ length: to - from }, (_, index) => `${from + index}\n`).join("");

function copyOfFixture(version) {
  const dir = scratchFolder();
  cpSync(new URL(`../fixtures/format-${version}`, import.meta.url), dir, { recursive: true });
  return dir;
}

function contents(dir) {
  const entries = readdirSync(dir, { recursive: true, withFileTypes: true });
  const paths = entries.map((entry) => [join(entry.parentPath, entry.name), entry.isFile()]);
  return Object.fromEntries(paths.map(([path, isFile]) => [path, isFile && readFileSync(path, "hex")]));
}

test.each(VERSIONS)("a data folder of format %i opens whole", async (version) => {
  const dir = copyOfFixture(version);
  const timers = ["--set", "broker.session.timeout.ms=3000", "--set", "group.consumer.session.timeout.ms=600000"];
  const { status } = await up(dir, "--port", 0, ...timers);
  const orders = ["--dir", dir, "--topic", "orders"];
  const consume = async (...args) => (await tidemark("consume", ...orders, "--exit-at-end", ...args)).stdout;

  expect(await launch(["produce", ...orders], "18\n").ended).toMatchObject({ code: 0 });
  expect(await consume("--from-beginning")).toBe(lines(0, 19));
  expect(await consume("--group", "readers")).toBe(lines(10, 19));
  expect((await tidemark("topics", "--describe", ...orders)).stdout).toContain("segment.bytes=400");
  const segment = (broker) => readFileSync(join(dir, `broker-${broker}/orders-0/${"15".padStart(20, "0")}.log`), "hex");
  await expect.poll(() => segment(1), PATIENTLY).toBe(segment(2));
  expect(readFileSync(join(dir, "events.jsonl"), "utf8")).not.toMatch(/log-damaged|log-truncated/);

  // A folder of format 1 is upgraded, since the release that wrote it would take a gap for damage.
  const describeOffsets = async () =>
    (await tidemark("topics", "--describe", "--dir", dir, "--topic", "__consumer_offsets")).stdout;
  await expect.poll(describeOffsets, PATIENTLY).toContain("cleanup.policy=compact");
  for (const folder of [".", "controller", "broker-1"]) {
    expect(JSON.parse(readFileSync(join(dir, folder, "tidemark.json"), "utf8")).formatVersion).toBe(FORMAT_VERSION);
  }
  if (version < 2) return;
  const table = await tidemark("consume", "--dir", dir, "--topic", "table", "--from-beginning", "--exit-at-end");
  expect(table.stdout).toBe("1\n3\n4\n5\n6\n7\n");
  if (version < 3) return;
  const admin = new Admin({ bootstrapServers: status.bootstrapServers });
  onTestFinished(() => admin.close());
  const members = [{ clientId: "stays", assignment: [{ topic: "orders", partition: 0 }] }];
  expect(await admin.describeGroups(["movers"])).toMatchObject([{ type: "consumer", state: "Stable", members }]);
  expect(await admin.groupOffsets("movers")).toMatchObject([{ topic: "orders", offset: 12 }]);
});

test("a replica of format 1 is not taken for that of a later topic of its name", async () => {
  const dir = copyOfFixture(1);
  const folder = join(dir, "broker-1");
  cpSync(join(folder, "__consumer_offsets-0/topic-id"), join(folder, "orders-0/topic-id"));
  cpSync(join(folder, "orders-0"), join(folder, "gone-0"), { recursive: true });
  await up(dir, "--port", 0, "--set", "broker.session.timeout.ms=3000");
  const deleted = () =>
    readFileSync(join(dir, "events.jsonl"), "utf8")
      .split("\n")
      .filter((line) => line.includes('"replica-deleted"'))
      .map((line) => JSON.parse(line).topic);
  await expect.poll(deleted, PATIENTLY).toEqual(["orders", "gone"]);
});

// One broker, stopped with a committed transaction, an aborted one, an open one, and another committed one behind it.
test("the transactions in a data folder of format 2 keep their outcomes", async () => {
  const dir = copyOfFixture("2-transactions");
  await up(dir, "--port", 0);
  const payments = ["--dir", dir, "--topic", "payments"];
  const consume = async (level) =>
    (await tidemark("consume", ...payments, "--from-beginning", "--exit-at-end", "--set", `isolation.level=${level}`))
      .stdout;

  // The coordinator must still know the open one, to abort it when its id is taken.
  expect(await launch(["produce", ...payments, "--set", "transactional.id=open"], "4\n").ended).toMatchObject({
    code: 0,
  });
  await expect.poll(() => consume("read_committed"), PATIENTLY).toBe(lines(0, 5));
  expect(await consume("read_uncommitted")).toBe("0\n1\naborted\nopen\n2\n3\n4\n");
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

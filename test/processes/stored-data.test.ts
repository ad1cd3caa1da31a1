// Each fixture was written by `tidemark up`, and must never be written again: it stands for the folders that users
// have. It holds a topic of several segments and two leader epochs, and a group's commit. Broker 1 was stopped after
// ten records; the other nodes were killed after eighteen. Format 2 is that folder opened again, given a compacted
// topic, and killed. Format 3 is that one again, killed while a group of the consumer protocol had a member.
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Admin, Consumer, Producer } from "@tidemark/cli";
import { FORMAT_VERSION } from "@tidemark/runtime";
import { expect, onTestFinished, test } from "vitest";
import { inProcess, launch, PATIENTLY, scratchFolder, tidemark, up } from "../support/command.ts";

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

/** Reads partition 0 to its present end, from the start or from a group's commit. Returns a line for each value. */
async function consume({ bootstrapServers }, topic, settings = {}) {
  await using admin = new Admin({ bootstrapServers });
  const [{ offset: end }] = await admin.listOffsets(topic, "latest", [0], settings["isolation.level"]);
  await using consumer = new Consumer({
    bootstrapServers,
    topics: [topic],
    "auto.offset.reset": "earliest",
    ...settings,
  });
  let text = "";
  while (!(consumer.positions()?.[0]?.offset >= end)) {
    for (const { value } of await consumer.poll(100)) text += `${String(value)}\n`;
  }
  return text;
}

test.each(VERSIONS)("a data folder of format %i opens whole", async (version) => {
  const dir = copyOfFixture(version);
  const timers = ["--set", "broker.session.timeout.ms=3000", "--set", "group.consumer.session.timeout.ms=600000"];
  const { status } = await up(dir, "--port", 0, ...timers);
  const describeTopic = async (topic) =>
    (await inProcess("topics", "--describe", "--dir", dir, "--topic", topic)).stdout;

  await using producer = new Producer({ bootstrapServers: status.bootstrapServers });
  expect(await producer.send({ topic: "orders", value: "18" })).toMatchObject({ offset: 18 });
  expect(await consume(status, "orders")).toBe(lines(0, 19));
  expect(await consume(status, "orders", { "group.id": "readers", "auto.offset.reset": "none" })).toBe(lines(10, 19));
  expect(await describeTopic("orders")).toContain("segment.bytes=400");
  const segment = (broker) => readFileSync(join(dir, `broker-${broker}/orders-0/${"15".padStart(20, "0")}.log`), "hex");
  await expect.poll(() => segment(1), PATIENTLY).toBe(segment(2));
  expect(readFileSync(join(dir, "events.jsonl"), "utf8")).not.toMatch(/log-damaged|log-truncated/);

  // The offsets topic becomes compacted. The folder's format must rise with that, since the release that wrote format 1
  // would take compaction's gaps for damage.
  await expect.poll(() => describeTopic("__consumer_offsets"), PATIENTLY).toContain("cleanup.policy=compact");
  for (const folder of [".", "controller", "broker-1"]) {
    expect(JSON.parse(readFileSync(join(dir, folder, "tidemark.json"), "utf8")).formatVersion).toBe(FORMAT_VERSION);
  }
  if (version < 2) return;
  expect(await consume(status, "table")).toBe("1\n3\n4\n5\n6\n7\n");
  if (version < 3) return;
  const admin = new Admin({ bootstrapServers: status.bootstrapServers });
  onTestFinished(() => admin.close());
  const members = [{ clientId: "stays", assignment: [{ topic: "orders", partition: 0 }] }];
  expect(await admin.describeGroups(["movers"])).toMatchObject([{ type: "consumer", state: "Stable", members }]);
  expect(await admin.groupOffsets("movers")).toMatchObject([{ topic: "orders", offset: 12 }]);
});

test("a replica of format 1 is not mistaken for a replica of a later topic with the same name", async () => {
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

// This fixture has one broker. Its log holds a committed transaction, an aborted one, an open one and a committed one.
test("the transactions in a data folder of format 2 keep their outcomes", async () => {
  const dir = copyOfFixture("2-transactions");
  const { status } = await up(dir, "--port", 0);
  const payments = ["--dir", dir, "--topic", "payments"];
  const read = (level) => consume(status, "payments", { "isolation.level": level });

  // The coordinator must still know the open transaction, to abort it when a new producer takes its id.
  expect(await launch(["produce", ...payments, "--set", "transactional.id=open"], "4\n").ended).toMatchObject({
    code: 0,
  });
  await expect.poll(() => read("read_committed"), PATIENTLY).toBe(lines(0, 5));
  expect(await read("read_uncommitted")).toBe("0\n1\naborted\nopen\n2\n3\n4\n");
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

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { serverConfigs } from "@tidemark/metadata";
import { scratchFolder } from "../../../../test/support.ts";
import { readClusterSettings, readSettings } from "./read-settings.ts";

function read(text: string, ...set: string[]) {
  const path = join(scratchFolder(), "server.properties");
  writeFileSync(path, text);
  return readSettings({ config: path, set }, serverConfigs);
}

test.each([
  "num.partitions=3\nauto.create.topics.enable=false\n",
  "\uFEFFnum.partitions=3\r\n\r\nauto.create.topics.enable=FALSE",
  "! a comment\n  num.partitions : 3 \t\nauto.create.topics.enable false\n",
  "num.partitions=1\nnum.partitions=\\\n  3\nauto.create.topics.enable=false\n",
])("%j is read as Java reads it", (text) => {
  expect(read(text).file).toEqual({ "num.partitions": "3", "auto.create.topics.enable": "false" });
});

test.each([
  ["# Kafka's\r\n\r\nlog.dirss=/var/kafka\r\n", ':3: Unknown config "log.dirss". Did you mean "log.dirs"?'],
  ["a=1\nnum.partitions=1\ngroup.max.size=9\n", /:1: Unknown config "a".*\n.*:3: group.max.size cannot be "9": /],
  ["a\0=\u00001\0", "is not UTF-8 text"],
  ["num.partitions=3 # three\n", ':1: num.partitions cannot be "3 # three"'],
  ["#".repeat(2 ** 20 + 1), "is larger than 1 MiB"],
])("mistake %# is named", (text, problem) => {
  expect(() => read(text)).toThrow(problem);
});

test("--set wins over the file under any synonym, and over a line that would be refused", () => {
  const lines = "log.retention.ms=5\nauthorizer.class.name=Mine\nnum.partitions=2";
  expect(read(lines, "log.retention.hours=1", "authorizer.class.name=")).toMatchObject({
    file: { "num.partitions": "2" },
    set: { "retention.ms": "3600000" },
  });
  expect(read(lines, "retention.ms=1", "authorizer.class.name=").file).toEqual({ "num.partitions": "2" });
});

test("what does nothing is listed once, without its value", () => {
  const lines = "num.io.threads=1\nlog.dirs=/a\nssl.key.password=hush\nnum.io.threads=2\nlog.preallocate=true";
  expect(read(lines, "num.io.threads=3").notes).toEqual([
    "Not used, as tidemark takes ids, addresses and folders from its own options: log.dirs.",
    "Not used, as tidemark serves plaintext only, and asks for no login: ssl.key.password.",
    "No effect in tidemark: log.preallocate, num.io.threads.",
  ]);
});

test("a command that runs every broker says that it leaves out the file's rack", () => {
  const config = join(scratchFolder(), "server.properties");
  writeFileSync(config, "broker.rack=east\nnum.partitions=2");
  const { file, notes } = readClusterSettings({ config }, serverConfigs);
  expect(file).toEqual({ "num.partitions": "2" });
  expect(notes).toEqual(["Not used, as it would put every broker in one rack: broker.rack."]);
});

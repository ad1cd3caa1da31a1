import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../../test/support.ts";
import { readProperties } from "./server-options.ts";

function read(text: string) {
  const path = join(scratchFolder(), "server.properties");
  writeFileSync(path, text);
  return readProperties(path);
}

test.each([
  "num.partitions=3\nauto.create.topics.enable=false\n",
  "\uFEFFnum.partitions=3\r\n\r\nauto.create.topics.enable=FALSE",
  "! a comment\n  num.partitions : 3 \t\nauto.create.topics.enable false\n",
  "num.partitions=1\nnum.partitions=\\\n  3\nauto.create.topics.enable=false\n",
])("%j is read as Java reads it", (text) => {
  expect(read(text)).toEqual({ "num.partitions": "3", "auto.create.topics.enable": "false" });
});

test.each([
  ["# Kafka's\r\n\r\nlog.dirs=/var/kafka\r\n", ":3: tidemark takes log.dirs as the option --dir"],
  ["log.retention.ms=5\n", ':1: Unknown config "log.retention.ms". Did you mean "retention.ms"?'],
  ["num.partitions=3 # three\n", ':1: num.partitions cannot be "3 # three"'],
  ["#".repeat(2 ** 20 + 1), "is larger than 1 MiB"],
])("mistake %# is named", (text, problem) => {
  expect(() => read(text)).toThrow(problem);
});

import { appendFileSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { buildBatch, INDEX_SUFFIX, offsetFileName, SparseIndex, stampBatch } from "@tidemark/protocol";
import { nodeDisk } from "@tidemark/runtime/node";
import { divergedOffsets } from "./divergence.ts";
import { readLogWindow } from "./log-window.ts";
import { ReplicaFiles } from "./replica-files.ts";

const PARTITION = { topic: "t", partition: 0 };

/** In "ab c|d", each letter is a record, a space ends a batch and a bar ends a segment. A batch of dots is a gap. */
function replica(layout, offset = 0) {
  const dir = mkdtempSync(join(tmpdir(), "tidemark-test-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  mkdirSync(join(dir, "t-0"));
  let lastFile;
  for (const segment of layout.split("|")) {
    lastFile = join(dir, "t-0", offsetFileName(offset, ".log"));
    for (const values of segment.split(" ")) {
      const batch = buildBatch(values.split("").map((value) => ({ timestamp: 0, value })));
      stampBatch(batch, offset, 0);
      if (values[0] !== ".") appendFileSync(lastFile, batch);
      offset += values.length;
    }
  }
  return { broker: 1, disk: nodeDisk(), dir, lastFile };
}

const diverged = (...sources) => divergedOffsets(sources.map((source) => new ReplicaFiles(source, PARTITION)));
const values = ({ records }) => records.map(({ value }) => value).join("");

test("replicas diverge where they hold different records", () => {
  expect(diverged(replica("abc de"), replica("abc de"), replica("abc xe"))).toEqual([3]);
});

test("replicas that differ only in batches, segments, start or length agree", () => {
  expect(diverged(replica("abc de"), replica("a|bcd"), replica("cd ef", 2))).toEqual([]);
});

test("a gap is no divergence, and hides none after it", () => {
  expect(diverged(replica("a .. d|. f"), replica("abcd ef"), replica("a bc ... g"))).toEqual([]);
  expect(diverged(replica("a .. d|. f"), replica("abcd ex"))).toEqual([5]);
});

test("a window shows the last offsets, or those from a given one", () => {
  const sources = [replica("ab|cd e|f"), replica("abx")];
  expect(readLogWindow(sources, PARTITION, { limit: 2 }).replicas.map(values)).toEqual(["ef", ""]);
  const window = readLogWindow(sources, PARTITION, { from: 1, limit: 3 });
  expect(window.replicas.map(values)).toEqual(["bcd", "bx"]);
  expect(window).toMatchObject({ from: 1, to: 4, diverged: [2], replicas: [{ leo: 6 }, { leo: 3 }] });
});

test("a torn tail is reported, and the records before it are shown", () => {
  const source = replica("ab c");
  appendFileSync(source.lastFile, "torn");
  const [shown] = readLogWindow([source], PARTITION, { limit: 10 }).replicas;
  expect(values(shown)).toBe("abc");
  expect(shown.damage).toMatch(/\.log cannot be read from offset 3: the file ends inside/);
});

test("an index entry that does not match the segment is ignored", () => {
  const source = replica("ab c d");
  const index = new SparseIndex(source.disk.open(source.lastFile.replace(/\.log$/, INDEX_SUFFIX)));
  index.add({ offset: 2, position: 9, maxTimestampBefore: 0 });
  index.write();
  expect(new ReplicaFiles(source, PARTITION).leo()).toBe(4);
  index.file.append([Buffer.alloc(48, 1)]);
  index.file.close();
  expect(new ReplicaFiles(source, PARTITION).leo()).toBe(4);
});

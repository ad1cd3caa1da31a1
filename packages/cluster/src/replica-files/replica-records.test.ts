import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { SNAPSHOT_SUFFIX, writeChecked } from "@tidemark/broker";
import { BatchAttribute, BatchField, buildBatch, buildMarker, offsetFileName } from "@tidemark/protocol";
import { readBatchHeader, rewriteBatch, stampBatch, updateCrc } from "@tidemark/protocol";
import { nodeDisk } from "@tidemark/runtime/node";
import { ReplicaFiles } from "./replica-files.ts";
import { readLastStableOffset, readReplicaRecords } from "./replica-records.ts";

function write(producerId) {
  const batch = buildBatch([{ timestamp: 0, value: "a" }], { producerId, producerEpoch: 0, baseSequence: 0 });
  batch.writeInt16BE(BatchAttribute.transactional, BatchField.attributes);
  updateCrc(batch);
  return batch;
}

const end = (producerId, type) => buildMarker({ producerId, producerEpoch: 0 }, { type, coordinatorEpoch: 0 }, 0);
const headerOnly = (batch) => rewriteBatch(batch, readBatchHeader(batch), []);

/** A replica with these batches at the offsets 0, 1, 2 and so on. */
function replica(batches, snapshot?) {
  const dir = mkdtempSync(join(tmpdir(), "tidemark-test-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const [disk, folder] = [nodeDisk(), join(dir, "t-0")];
  mkdirSync(folder);
  for (const [offset, batch] of batches.entries()) stampBatch(batch, offset, 0);
  writeFileSync(join(folder, offsetFileName(0, ".log")), Buffer.concat(batches));
  if (snapshot) writeChecked(disk, join(folder, offsetFileName(snapshot.segment.endOffset, SNAPSHOT_SUFFIX)), snapshot);
  return new ReplicaFiles({ broker: 1, disk, dir }, { topic: "t", partition: 0 });
}

test("a batch is decided by its own producer's next marker, and is open without one", () => {
  const files = replica([write(1), write(2), end(1, "abort"), write(1), end(2, "commit")]);
  expect(readReplicaRecords(files, 0, 4)).toMatchObject([
    { decidedBy: { type: "abort", offset: 2 } },
    { decidedBy: { type: "commit", offset: 4 } },
    { marker: "abort" },
    { decidedBy: "open" },
  ]);
  expect(readLastStableOffset(files, 5)).toBe(3);
});

test("a record's fate is unknown if its marker lies beyond the limit of the search", () => {
  const files = replica([write(1), write(2), write(2), write(2), end(1, "commit")]);
  expect(readReplicaRecords(files, 0, 1, 100)).toMatchObject([{ decidedBy: "unknown" }]);
  expect(readReplicaRecords(files, 0, 1, 1000)).toMatchObject([{ decidedBy: { type: "commit" } }]);
});

test("a marker of which compaction has left only the header begins no transaction", () => {
  const files = replica([headerOnly(end(1, "abort")), write(2), end(2, "commit")]);
  expect(readLastStableOffset(files, 3)).toBe(3);
});

test("a transaction that is open in the newest snapshot holds the last stable offset until its marker", () => {
  const snapshot = { segment: { endOffset: 2 }, transactions: { open: [{ producerId: 2, firstOffset: 1 }] } };
  const before = () => [end(1, "commit"), write(2), write(3)];
  expect(readLastStableOffset(replica(before(), snapshot), 3)).toBe(1);
  expect(readLastStableOffset(replica([...before(), end(2, "abort")], snapshot), 4)).toBe(2);
});

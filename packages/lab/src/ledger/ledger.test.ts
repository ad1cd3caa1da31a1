import fc from "fast-check";
import { expect, test } from "vitest";
import { Audit } from "./audit.ts";
import { ClaimsWriter } from "./claims-writer.ts";
import { Ledger } from "./ledger.ts";
import { Outages } from "./outages.ts";
import { writeStatement } from "./statement.ts";

const CLEAN = { lost: [], duplicates: [], reordered: 0, writtenUnacked: 0, readThenLost: 0, expired: 0 };
const clock = { now: () => 0, monotonic: () => 0 };

/** Record n is told offset n. */
function ledgerOf(...outcomes) {
  const ledger = new Ledger(0);
  for (const outcome of outcomes) {
    const id = ledger.add();
    ledger.answer(id, outcome, 0);
    ledger.locate(id, 0, outcome === "acked" ? id : -1);
  }
  return ledger;
}

const acked = (count) => ledgerOf(...Array(count).fill("acked"));

function audit(ledger, stored, { logStartOffset = 0, hidden = 0 } = {}) {
  const reading = new Audit(ledger);
  stored.forEach((id, index) => reading.found(id, 0, logStartOffset + index, 0));
  const highWatermark = logStartOffset + stored.length;
  return reading.finish([{ logStartOffset, highWatermark, leo: highWatermark + hidden }]);
}

test("a log that holds each record once and in order is clean", () => {
  expect(audit(acked(3), [0, 1, 2])).toEqual(CLEAN);
});

test("a missing record is lost, and read then lost if a consumer saw it", () => {
  const ledger = acked(4);
  ledger.markRead(1, 0, 1);
  expect(audit(ledger, [0, 3])).toEqual({ ...CLEAN, lost: [1, 2], readThenLost: 1 });
});

test("each extra copy is a duplicate, and no reordering", () => {
  const { duplicates, ...rest } = audit(acked(3), [0, 1, 2, 1, 1]);
  expect(duplicates.map(({ id, offset }) => [id, offset])).toEqual([
    [1, 3],
    [1, 4],
  ]);
  expect(CLEAN).toMatchObject(rest);
});

test("a record is reordered if it is stored ahead of one sent earlier", () => {
  const orders = fc.shuffledSubarray([...Array(20).keys()], { minLength: 20 });
  const property = fc.property(orders, (stored) => {
    const overtakers = stored.filter((id, index) => stored.slice(index + 1).some((later) => later < id));
    expect(audit(acked(20), stored).reordered).toBe(overtakers.length);
  });
  fc.assert(property, { seed: 1 });
});

test("a failed write is never lost, and is counted if it is there all the same", () => {
  expect(audit(ledgerOf("acked", "unknown", "unknown", "refused"), [0, 2])).toEqual({ ...CLEAN, writtenUnacked: 1 });
});

test("what retention deleted is expired, and a loss above it is still a loss", () => {
  expect(audit(acked(5), [2, 4], { logStartOffset: 2 })).toEqual({ ...CLEAN, expired: 2, lost: [3] });
});

test("a record that the leader holds above its high watermark is not judged", () => {
  expect(audit(acked(4), [0, 1], { hidden: 1 }).lost).toEqual([3]);
});

test("a ledger of millions finds the one record that is missing", () => {
  const ledger = new Ledger(0);
  const reading = new Audit(ledger);
  for (let id = 0; id < 2_000_000; id++) {
    ledger.answer(ledger.add(), "acked", id);
    ledger.locate(id, 0, id);
    if (id !== 1_234_567) reading.found(id, 0, id, 0);
  }
  expect(reading.finish([{ logStartOffset: 0, highWatermark: 2e6, leo: 2e6 }]).lost).toEqual([1_234_567]);
});

test("an outage runs from the first try to the next success, through failures", () => {
  const outages = new Outages();
  outages.tried(0, 100);
  outages.ended(0, 110, true);
  outages.tried(0, 5000);
  outages.ended(0, 5300, false);
  outages.tried(0, 5400);
  outages.ended(0, 5700, true);
  expect(outages.longestMs).toBe(700);
});

function claimsAgainst(claims, stored) {
  const writer = new ClaimsWriter(clock);
  for (const value of claims) writer.claim(value);
  const [reading, identify] = [new Audit(writer.ledger), writer.identifier()];
  stored.forEach((value, offset) => reading.found(identify(Buffer.from(value)), 0, offset, 0));
  const findings = reading.finish([{ logStartOffset: 0, highWatermark: stored.length, leo: stored.length }]);
  return writeStatement(writer, findings, { topic: "t", partitions: 1, elrEnabled: false, events: [], diverged: 0 });
}

test("a program's claims are held against the log by value", () => {
  const { ledger, lostRuns } = claimsAgainst(["a", "b", "c", "d"], ["a", "x", "d", "d"]);
  expect(ledger).toMatchObject({ sent: 5, acked: 4, unknown: 1, lost: 2, duplicated: 1, writtenUnacked: 1 });
  expect(lostRuns).toMatchObject([{ value: "b", lastValue: "c", count: 2 }]);
});

test("a value that is claimed three times must be stored three times", () => {
  expect(claimsAgainst(["a", "a", "a"], ["a", "a"]).ledger).toMatchObject({ lost: 1, duplicated: 0 });
});

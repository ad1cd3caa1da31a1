import fc from "fast-check";
import { expect, test } from "vitest";
import { buildBatch, readBatchHeader, stampBatch } from "@tidemark/protocol";
import { compareWithLogs } from "./compare-with-logs.ts";
import { ExternalWriter } from "./external-writer.ts";
import { Ledger } from "./ledger.ts";
import { Outages } from "./outages.ts";
import { PartitionHistory } from "./partition-history.ts";
import { auditTopic } from "./audit-topic.ts";

const COUNTS = { overtakers: [], writtenUnacked: 0, readThenLost: 0, expired: 0, compacted: 0, unjudged: 0 };
const CLEAN = { lost: [], duplicates: [], skipped: [], ...COUNTS };
const clock = { now: () => 0, monotonic: () => 0 };

/** A ledger in which the acknowledgement of record n gave offset n. */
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

/**
 * `stored` lists the tokens in the surviving history from offset `from` on. `cutOff` lists the tokens that only other
 * histories held, each at the offset of its own number.
 */
function audit(ledger, stored, { logStartOffset = 0, from = 0, cutOff = [], doubtBelow = 0 } = {}) {
  const fateAt = (offset) => (offset < logStartOffset ? "expired" : "present");
  const copies = stored.map((token, at) => ({ token, offset: from + at, leaderEpoch: 1, fate: fateAt(from + at) }));
  for (const token of cutOff) copies.push({ token, offset: token, leaderEpoch: 0, fate: "cut-off" });
  const writer = { ledger, identifier: () => (token) => token, tokenOf: (id) => id };
  const comparison = compareWithLogs(
    writer,
    new Map([[0, { copies, logStartOffset, doubtBelow, answeredBy: Infinity }]]),
  );
  return { ...comparison, lost: comparison.lost.map(({ id }) => id) };
}

test("a log that holds each record once and in order is clean", () => {
  expect(audit(acked(3), [0, 1, 2])).toEqual(CLEAN);
});

test("a missing record is lost, and read then lost if a consumer saw it", () => {
  const ledger = acked(4);
  ledger.markRead(1, 0, 1);
  expect(audit(ledger, [0, 3])).toEqual({ ...CLEAN, lost: [1, 2], readThenLost: 1 });
});

test("each extra copy counts as a duplicate, and not as a reordering", () => {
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
    expect(audit(acked(20), stored).overtakers).toEqual(
      overtakers.map((id) => ({ id, partition: 0, offset: stored.indexOf(id) })),
    );
  });
  fc.assert(property, { seed: 1 });
});

test("a failed write is never lost, and is counted if it is there all the same", () => {
  expect(audit(ledgerOf("acked", "unknown", "unknown", "refused"), [0, 2])).toEqual({ ...CLEAN, writtenUnacked: 1 });
});

test("what retention deleted is expired, and a loss above it is still a loss", () => {
  expect(audit(acked(5), [0, 1, 2, 4], { logStartOffset: 2 })).toEqual({ ...CLEAN, expired: 2, lost: [3] });
});

test("a loss below the log start offset is still a loss", () => {
  expect(audit(acked(5), [0, 3, 4], { logStartOffset: 2, cutOff: [1, 2] })).toEqual({
    ...CLEAN,
    expired: 2,
    lost: [1, 2],
  });
});

test("below the log start offset, a record is neither lost nor expired without evidence", () => {
  expect(audit(acked(3), [2], { logStartOffset: 2, from: 2 })).toEqual({ ...CLEAN, unjudged: 2 });
  const twoHistories = { logStartOffset: 2, from: 2, cutOff: [0, 1], doubtBelow: 2 };
  expect(audit(acked(3), [2], twoHistories)).toEqual({ ...CLEAN, unjudged: 2 });
});

test("a ledger of millions finds the one record that is missing", () => {
  const ledger = new Ledger(0);
  const stored = [];
  for (let id = 0; id < 2_000_000; id++) {
    ledger.answer(ledger.add(), "acked", id);
    ledger.locate(id, 0, id);
    if (id !== 1_234_567) stored.push(id);
  }
  expect(audit(ledger, stored).lost).toEqual([1_234_567]);
});

function batchOf(epoch, offset, values) {
  const bytes = buildBatch(values.map((value) => ({ timestamp: 0, value })));
  stampBatch(bytes, offset, epoch);
  return { bytes, header: readBatchHeader(bytes) };
}

/** Brokers 1 and 2 each let retention take offsets 0 and 1, which they had from different leaders. */
function twoExpiredHistories() {
  const history = new PartitionHistory(new ExternalWriter(clock));
  history.discard(1, { how: "retention", from: 0, to: 2 }, [batchOf(0, 0, ["a", "b"])]);
  history.discard(2, { how: "retention", from: 0, to: 2 }, [batchOf(1, 0, ["x", "y"])]);
  return history;
}

test("a log that starts after retention takes its past from a replica that shares its first record", () => {
  const history = twoExpiredHistories();
  history.replica(1).append(history.decode(batchOf(2, 2, ["c"])));
  expect(history.lineage({ log: [{ epoch: 2, from: 2, to: 3 }] }, 3)).toEqual({
    log: [
      { epoch: 0, from: 0, to: 2 },
      { epoch: 2, from: 2, to: 3 },
    ],
    doubtBelow: 0,
  });
});

test("a log that started over has the past of its leader, whatever a replica that joined later once held", () => {
  const history = twoExpiredHistories();
  history.discard(3, { how: "restarted", from: 0, origin: { leader: 2, offset: 2 }, time: 5 }, []);
  for (const broker of [1, 3]) history.replica(broker).append(history.decode(batchOf(2, 2, ["c"])));
  expect(history.lineage(history.replica(3).versions().at(-1), 3).log.map(({ epoch }) => epoch)).toEqual([1, 2]);
});

test("where two pasts fit and no replica decides between them, the past is in doubt", () => {
  const own = [{ epoch: 2, from: 2, to: 3 }];
  expect(twoExpiredHistories().lineage({ log: own }, 3)).toEqual({ log: own, doubtBelow: 2 });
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
  const writer = new ExternalWriter(clock);
  for (const value of claims) writer.claim(value);
  const history = new PartitionHistory(writer);
  const held = [history.decode(batchOf(0, 0, stored))];
  const surviving = { log: held, held, broker: 1, logStartOffset: 0, doubtBelow: 0, answeredBy: Infinity };
  return auditTopic(writer, { partitions: new Map([[0, { history, surviving }]]), events: [] });
}

test("a program's claims are compared with the log by value", () => {
  const { ledger, lostRuns } = claimsAgainst(["a", "b", "c", "d"], ["a", "x", "d", "d"]);
  expect(ledger).toMatchObject({ sent: 5, acked: 4, unknown: 1, lost: 2, duplicated: 1, writtenUnacked: 1 });
  expect(lostRuns).toMatchObject([{ value: "b", lastValue: "c", count: 2 }]);
});

test("a value that is claimed three times must be stored three times", () => {
  expect(claimsAgainst(["a", "a", "a"], ["a", "a"]).ledger).toMatchObject({ lost: 1, duplicated: 0 });
});

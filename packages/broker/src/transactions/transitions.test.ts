// These cases take 32,766 epochs to reach. test/simulated/rules/transactions.test.ts covers the rest.
import { decodeTransactionRecord, encodeTransactionRecord, errorName } from "@tidemark/protocol";
import { expect, test } from "vitest";
import { addPartitions, complete, endInVersion2, fence, identityAfter, initProducer } from "./transitions.ts";

const last = { producerId: 1, producerEpoch: 32_766 };
const renewed = { producerId: 2, producerEpoch: 0 };
const open = { ...last, state: "Ongoing", timeoutMs: 1, partitions: [], updateTime: 0, startTime: 0 };
const init = (known, current?) => initProducer(known, { timeoutMs: 1, current, spareId: 2, transactionVersion: 1 });

/** Encodes and decodes a transaction, to get it as the next coordinator would load it. */
function stored(transaction) {
  const { key, value } = encodeTransactionRecord("id", transaction);
  return decodeTransactionRecord(key, value).transaction;
}

test("in version 2 the last epoch ends under the old id, and a retry is told the new one", () => {
  const prepared = stored(endInVersion2(open, last, true, 2).next);
  expect(prepared.producerId).toBe(1);
  expect(prepared.producerEpoch).toBe(32_767);
  expect(identityAfter(prepared)).toEqual(renewed);
  expect(errorName(addPartitions(prepared, renewed, [], 0).errorCode)).toBe("CONCURRENT_TRANSACTIONS");
  const completed = stored(complete(prepared));
  expect(identityAfter(endInVersion2(completed, last, true, 3).next)).toEqual(renewed);
  const next = addPartitions(completed, renewed, [], 0).next;
  expect(errorName(endInVersion2(next, last, true, 3).errorCode)).toBe("PRODUCER_FENCED");
});

test("a producer in the last epoch can be fenced, and its successor gets a new id", () => {
  const aborting = stored(init(open).next);
  expect(aborting).toMatchObject({ state: "PrepareAbort", producerEpoch: 32_767 });
  expect(stored(fence({ ...aborting, state: "Ongoing" }, 1)).producerEpoch).toBe(32_767);
  const successor = stored(init(complete(aborting)).next);
  expect(identityAfter(successor)).toEqual(renewed);
  expect(errorName(init(successor, last).errorCode)).toBe("PRODUCER_FENCED");
});

test("a producer that asks past the last epoch gets a new id, and the same one if it asks again", () => {
  const first = stored(init({ ...open, state: "CompleteAbort" }, last).next);
  expect(identityAfter(first)).toEqual(renewed);
  expect(identityAfter(init(first, last).next)).toEqual(renewed);
});

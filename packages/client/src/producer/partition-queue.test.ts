import { ErrorCode } from "@tidemark/protocol";
import { expect, test } from "vitest";
import { ProducerBatch } from "./batch.ts";
import { resolveProducerConfig } from "./config.ts";
import { PartitionQueue } from "./partition-queue.ts";
import { Sequencer } from "./sequencer.ts";

function queueOf(settings = {}) {
  const config = resolveProducerConfig(settings);
  const sequencer = config["enable.idempotence"] ? new Sequencer({ get: (spent) => spent + 1 }) : undefined;
  const queue = new PartitionQueue("t", 0, config, sequencer, () => {});
  const add = () => {
    const batch = new ProducerBatch(queue, 0, 0);
    batch.records.add({ timestamp: 0, value: "x" });
    batch.baseOffset.catch(() => {});
    queue.unsent.push(batch);
    return batch;
  };
  const sendNext = (leaderEpoch = 0) => {
    const batch = queue.next(leaderEpoch);
    if (batch) queue.startAttempt(batch);
    return batch;
  };
  return { queue, add, sendNext };
}

test("without idempotence, a retry follows a later batch that was in flight", () => {
  const { queue, add, sendNext } = queueOf({ "enable.idempotence": false });
  const [first, second] = [add(), add()];
  expect([sendNext(), sendNext()]).toEqual([first, second]);
  queue.failAttempt(first, ErrorCode.NOT_ENOUGH_REPLICAS, 0);
  queue.acknowledge(second, 0);
  expect(sendNext()).toBe(first);
});

test("with one request in flight, no batch passes a retry, even on the way to a new leader", () => {
  const { queue, add, sendNext } = queueOf({ "enable.idempotence": false, "max.in.flight.requests.per.connection": 1 });
  const [first] = [add(), add()];
  expect([sendNext(), sendNext(1)]).toEqual([first, undefined]);
  queue.failAttempt(first, ErrorCode.NOT_LEADER_OR_FOLLOWER, 0);
  expect(sendNext(1)).toBe(first);
});

test("a new leader gets nothing while an attempt at the old one is open", () => {
  const { queue, add, sendNext } = queueOf();
  const [first, second] = [add(), add(), add()];
  queue.acknowledge(sendNext()!, 0);
  expect(first.settled).toBe(true);
  expect([sendNext(), sendNext(1)]).toEqual([second, undefined]);
});

test("the producer takes a new id when its epoch runs out", () => {
  const { queue, add, sendNext } = queueOf();
  const sequences = Array.from({ length: 32_769 }, () => {
    const batch = add();
    queue.failAttempt(sendNext()!, ErrorCode.INVALID_RECORD, 0);
    return batch.sequence;
  });
  expect(sequences.slice(-2)).toEqual([
    { producerId: 0, producerEpoch: 32_767, baseSequence: 0 },
    { producerId: 1, producerEpoch: 0, baseSequence: 0 },
  ]);
});

test.each([
  ["REQUEST_TIMED_OUT", true],
  ["NETWORK_EXCEPTION", true],
  ["NOT_LEADER_OR_FOLLOWER", true],
  ["UNKNOWN_TOPIC_OR_PARTITION", true],
  ["KAFKA_STORAGE_ERROR", true],
  ["NOT_ENOUGH_REPLICAS_AFTER_APPEND", true],
  ["NOT_ENOUGH_REPLICAS", false],
  ["CORRUPT_MESSAGE", false],
] as const)("%s is retried; that the write may have happened is %s", async (code, mayHaveBeenWritten) => {
  const { queue, add, sendNext } = queueOf({ retries: 1 });
  const batch = add();
  queue.failAttempt(sendNext()!, ErrorCode[code], 0);
  expect(batch.settled).toBe(false);
  queue.failAttempt(sendNext()!, ErrorCode[code], 0);
  await expect(batch.baseOffset).rejects.toMatchObject({ code, mayHaveBeenWritten });
});

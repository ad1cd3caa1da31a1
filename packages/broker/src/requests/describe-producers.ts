import { DescribeProducers, ErrorCode, groupByTopic, NO_SEQUENCE, partitionName, ungroup } from "@tidemark/protocol";
import { lastTimestampOf } from "../log/producer-state.ts";
import { handler } from "../server/handler.ts";
import { transactionsOf } from "../transactions/transaction-index.ts";

/** Any replica answers, from its own log. */
export const describeProducers = handler(DescribeProducers, ({ replicas, metadata }, request) => {
  // Each partition is answered once, or a small request that repeats a name could cause a huge answer.
  const wanted = new Map(ungroup(request.topics).map((one) => [partitionName(one), one]));
  const topics = groupByTopic(wanted.values(), ({ topic, partition: index }) => {
    const log = replicas.get(topic, index)?.log;
    if (log === undefined) {
      const exists = metadata.partition(topic, index) !== undefined;
      return { index, errorCode: exists ? ErrorCode.NOT_LEADER_OR_FOLLOWER : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION };
    }
    const producers = log.producers.entries().map((entry) => ({
      producerId: entry.producerId,
      producerEpoch: entry.producerEpoch,
      lastSequence: entry.batches.at(-1)?.lastSequence ?? NO_SEQUENCE,
      lastTimestamp: lastTimestampOf(entry),
      coordinatorEpoch: entry.marker?.coordinatorEpoch ?? -1,
      transactionStartOffset: transactionsOf(log).firstOffsetOf(entry.producerId) ?? -1,
    }));
    return { index, errorCode: ErrorCode.NONE, producers };
  });
  return { topics };
});

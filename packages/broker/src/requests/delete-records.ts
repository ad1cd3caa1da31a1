import {
  DeleteRecords,
  ErrorCode,
  groupByTopic,
  isInternalTopic,
  partitionName,
  UP_TO_HIGH_WATERMARK,
} from "@tidemark/protocol";
import { Signal } from "@tidemark/runtime";
import { hasRetention } from "../log/cleanup-policy.ts";
import type { Leader } from "../replication/leader.ts";
import type { BrokerWith } from "../server/broker-services.ts";
import { handler } from "../server/handler.ts";

interface Deletion {
  readonly errorCode: number;
  readonly lowWatermark?: number;
}

export const deleteRecords = handler(DeleteRecords, async (broker: BrokerWith<"replicas">, { topics, timeoutMs }) => {
  const named = topics.flatMap(({ name, partitions }) =>
    partitions.map(({ index, offset }) => ({ topic: name, partition: index, offset })),
  );
  // As in Kafka, the last mention of a partition counts.
  const wanted = new Map(named.map((each) => [partitionName(each), each]));
  const deletions = [...wanted.values()].map(async ({ topic, partition: index, offset }) => {
    const leader = broker.replicas.leaderOf(topic, index);
    const outcome = leader.kind === "refused" ? leader : await deleteBefore(leader, offset, timeoutMs);
    return { topic, index, ...outcome };
  });
  return { topics: groupByTopic(await Promise.all(deletions), (answer) => answer) };
});

/** Only the log start moves. Retention removes the segments below it later. */
async function deleteBefore(leader: Leader, asked: number, timeoutMs: number): Promise<Deletion> {
  const { log, partition } = leader;
  if (isInternalTopic(partition.id.topic)) return { errorCode: ErrorCode.INVALID_TOPIC_EXCEPTION };
  if (!hasRetention(log.config)) return { errorCode: ErrorCode.POLICY_VIOLATION };
  const offset = asked === UP_TO_HIGH_WATERMARK ? log.highWatermark : asked;
  if (offset < 0 || offset > log.highWatermark) return { errorCode: ErrorCode.OFFSET_OUT_OF_RANGE };
  if (offset > log.startOffset) {
    partition.context.emit({ kind: "records-deleted", ...partition.id, from: log.startOffset, to: offset });
    log.advanceStart(offset);
    partition.notify("start-advanced");
  }

  // Wait until every live replica has moved its log start. Otherwise a failover could bring the records back.
  const changed = new Signal(partition.context.env.clock);
  const watcher = (): void => changed.notify();
  partition.watchers.add(watcher);
  await changed.until(() => !leader.isCurrent || lowWatermark(leader) >= offset, timeoutMs);
  partition.watchers.delete(watcher);
  if (!leader.isCurrent) return { errorCode: ErrorCode.NOT_LEADER_OR_FOLLOWER };
  const reached = lowWatermark(leader);
  return { errorCode: reached >= offset ? ErrorCode.NONE : ErrorCode.REQUEST_TIMED_OUT, lowWatermark: reached };
}

/** The lowest log start among the replicas on live brokers, in the ISR or not. */
function lowWatermark({ log, isr, partition }: Leader): number {
  const live = [...isr.followers.values()].filter(
    ({ id }) => partition.context.metadata.brokers.get(id)?.fenced === false,
  );
  return Math.min(log.startOffset, ...live.map(({ logStartOffset }) => logStartOffset));
}

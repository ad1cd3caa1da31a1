import { ErrorCode, errorName, OFFSETS_TOPIC, Produce, type ResponseInit } from "@tidemark/protocol";
import type { Broker } from "../broker.ts";
import { ACKS_ALL } from "../replication/leader.ts";
import { isOneBatch } from "../replication/validate-batch.ts";
import { handler } from "../server/handler.ts";

type Answer = ResponseInit<typeof Produce>["topics"][number]["partitions"][number];

export const produce = handler(Produce, async (broker, request, { connection }) => {
  // Every append happens here, before the first await, so pipelined requests reach the log in order.
  const writes = request.topics.map(({ name, partitions }) =>
    Promise.all(partitions.map(({ index, records }) => write(broker, name, index, records, request))),
  );
  const answers = await Promise.all(writes);
  if (request.acks !== 0) return { topics: request.topics.map(({ name }, at) => ({ name, partitions: answers[at]! })) };

  // With no response to carry an error, hanging up is the only way to send the client for new metadata.
  const failed = answers.flat().find(({ errorCode }) => errorCode !== ErrorCode.NONE);
  if (failed) connection.close(`an acks=0 write failed with ${errorName(failed.errorCode)}`);
  return undefined;
});

async function write(
  broker: Broker,
  topic: string,
  index: number,
  batch: Buffer,
  { acks, timeoutMs }: { acks: number; timeoutMs: number },
): Promise<Answer> {
  const refuse = (errorCode: number): Answer => {
    broker.replicas.get(topic, index)?.reportRefusal(errorCode, acks);
    return { index, errorCode };
  };
  const leader = broker.replicas.leaderOf(topic, index);
  if (leader === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION) return refuse(leader);
  if (!isOneBatch(batch)) return refuse(ErrorCode.INVALID_RECORD);
  if (acks !== 0 && acks !== 1 && acks !== ACKS_ALL) return refuse(ErrorCode.INVALID_REQUIRED_ACKS);
  if (topic === OFFSETS_TOPIC) return refuse(ErrorCode.INVALID_TOPIC_EXCEPTION);
  if (typeof leader === "number") return refuse(leader);

  const appended = leader.append(batch, acks);
  if (typeof appended === "number") return refuse(appended);
  const { log } = leader;
  const committed = acks === ACKS_ALL ? leader.awaitCommit(appended.lastOffset, timeoutMs) : ErrorCode.NONE;
  const flushed = log.flusher.flushIfDue();
  if (flushed) await flushed;
  const errorCode = await committed;
  if (errorCode !== ErrorCode.NONE) return refuse(errorCode);

  const logAppendTimeMs = log.config["message.timestamp.type"] === "LogAppendTime" ? appended.maxTimestamp : -1;
  return { index, errorCode, baseOffset: appended.baseOffset, logAppendTimeMs, logStartOffset: log.startOffset };
}

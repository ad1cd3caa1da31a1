import { ACKS_ALL, ErrorCode, errorName, isInternalTopic, Produce, readBatchHeader } from "@tidemark/protocol";
import type { Request, ResponseInit } from "@tidemark/protocol";
import { isOneBatch } from "../replication/validate-batch.ts";
import type { BrokerWith } from "../server/broker-services.ts";
import { handler } from "../server/handler.ts";
import { belongsToTransaction, writeInTransaction } from "../transactions/write-in-transaction.ts";

type Broker = BrokerWith<"metadata" | "replicas" | "writeQueue" | "verifier">;
type ProduceRequest = Request<typeof Produce>;
type PartitionAnswer = ResponseInit<typeof Produce>["topics"][number]["partitions"][number];

export const produce = handler(Produce, async (broker: Broker, request, { connection, header }) => {
  // Every write starts here, before the first await, so pipelined requests reach the log in order.
  const writes = request.topics.map((topic) => {
    const name = broker.metadata.nameOf(topic);
    return Promise.all(
      topic.partitions.map(({ index, records }) => write(broker, name, index, records, request, header.version)),
    );
  });
  const answers = await Promise.all(writes);
  if (request.acks !== 0)
    return { topics: request.topics.map(({ name, id }, at) => ({ name, id, partitions: answers[at]! })) };

  // An acks=0 write has no response to carry an error. Hanging up is the only way to make its client fetch new
  // metadata.
  const failed = answers.flat().find(({ errorCode }) => errorCode !== ErrorCode.NONE);
  if (failed) connection.close(`an acks=0 write failed with ${errorName(failed.errorCode)}`);
  return undefined;
});

async function write(
  broker: Broker,
  topic: string | undefined,
  index: number,
  batch: Buffer,
  request: ProduceRequest,
  version: number,
): Promise<PartitionAnswer> {
  if (topic === undefined) return { index, errorCode: ErrorCode.UNKNOWN_TOPIC_ID };
  const { replicas } = broker;
  const { acks } = request;
  const refuse = (errorCode: number): PartitionAnswer => {
    replicas.get(topic, index)?.reportRefusal(errorCode, acks);
    return { index, errorCode };
  };
  // The checks come in Kafka's order, so a request with several faults gets the error that Kafka would give.
  const leader = replicas.leaderOf(topic, index);
  if (leader.kind === "refused" && leader.errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION)
    return refuse(leader.errorCode);
  if (!isOneBatch(batch)) return refuse(ErrorCode.INVALID_RECORD);
  if (acks !== 0 && acks !== 1 && acks !== ACKS_ALL) return refuse(ErrorCode.INVALID_REQUIRED_ACKS);
  if (isInternalTopic(topic)) return refuse(ErrorCode.INVALID_TOPIC_EXCEPTION);
  if (leader.kind === "refused") return refuse(leader.errorCode);

  const header = readBatchHeader(batch);
  const written = belongsToTransaction(header)
    ? writeInTransaction(broker, leader, { header, bytes: batch }, request, version)
    : broker.writeQueue.write(leader, () => [batch], request);
  const appended = (await written)!;
  if (appended.kind === "refused") return { index, errorCode: appended.errorCode };
  const { log } = leader;
  const logAppendTimeMs = log.config["message.timestamp.type"] === "LogAppendTime" ? appended.maxTimestamp : -1;
  return {
    index,
    errorCode: ErrorCode.NONE,
    baseOffset: appended.baseOffset,
    logAppendTimeMs,
    logStartOffset: log.startOffset,
  };
}

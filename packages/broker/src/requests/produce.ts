import {
  ACKS_ALL,
  ErrorCode,
  errorName,
  FIRST_IN_VERSION_2,
  isInternalTopic,
  isTransactional,
} from "@tidemark/protocol";
import {
  isControl,
  NO_PRODUCER_ID,
  Produce,
  readBatchHeader,
  type Request,
  type ResponseInit,
} from "@tidemark/protocol";
import { refused, type Refused } from "../refused.ts";
import type { Appended, Leader } from "../replication/leader.ts";
import { isOneBatch } from "../replication/validate-batch.ts";
import { handler } from "../server/handler.ts";
import type { BrokerWith } from "../server/broker-services.ts";

type Broker = BrokerWith<"metadata" | "replicas" | "writeQueue" | "verifier">;
type ProduceRequest = Request<typeof Produce>;
type Answer = ResponseInit<typeof Produce>["topics"][number]["partitions"][number];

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

  // With no response to carry an error, hanging up is the only way to send the client for new metadata.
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
): Promise<Answer> {
  if (topic === undefined) return { index, errorCode: ErrorCode.UNKNOWN_TOPIC_ID };
  const { replicas } = broker;
  const { acks } = request;
  const refuse = (errorCode: number): Answer => {
    replicas.get(topic, index)?.reportRefusal(errorCode, acks);
    return { index, errorCode };
  };
  const leader = replicas.leaderOf(topic, index);
  if (leader.kind === "refused" && leader.errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION)
    return refuse(leader.errorCode);
  if (!isOneBatch(batch)) return refuse(ErrorCode.INVALID_RECORD);
  if (acks !== 0 && acks !== 1 && acks !== ACKS_ALL) return refuse(ErrorCode.INVALID_REQUIRED_ACKS);
  if (isInternalTopic(topic)) return refuse(ErrorCode.INVALID_TOPIC_EXCEPTION);
  if (leader.kind === "refused") return refuse(leader.errorCode);

  const appended = (await append(broker, leader, batch, request, version))!;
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

function append(
  { writeQueue, verifier }: Broker,
  leader: Leader,
  batch: Buffer,
  request: ProduceRequest,
  version: number,
): Promise<Appended | Refused | undefined> | Refused {
  const header = readBatchHeader(batch);
  const { producerId, producerEpoch, baseSequence } = header;
  // The leader refuses a client's marker, and a transactional batch that names no producer.
  if (!isTransactional(header) || isControl(header) || producerId === NO_PRODUCER_ID) {
    return writeQueue.write(leader, () => [batch], request);
  }
  const { transactionalId } = request;
  if (transactionalId === null) return refused(ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED);
  const transactionVersion = version >= FIRST_IN_VERSION_2.Produce ? 2 : 1;
  const write = { transactionalId, producerId, producerEpoch, baseSequence, knowsAbortable: version >= 11 };
  return verifier.admit(leader, { ...write, transactionVersion }, (guard) => {
    const batches = (): Buffer[] | Refused => {
      const errorCode = guard();
      return errorCode === ErrorCode.NONE ? [batch] : refused(errorCode);
    };
    return writeQueue.write(leader, batches, request);
  });
}

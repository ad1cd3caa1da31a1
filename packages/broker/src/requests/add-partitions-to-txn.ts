import { AddPartitionsToTxn, ErrorCode, groupByTopic, ungroup } from "@tidemark/protocol";
import type { Request, ResponseInit, TopicPartition } from "@tidemark/protocol";
import type { BrokerWith } from "../server/broker-services.ts";
import { handler } from "../server/handler.ts";
import { fencedAs } from "../transactions/fenced-error.ts";

type Broker = BrokerWith<"metadata" | "transactions">;
type Wanted = Request<typeof AddPartitionsToTxn>["transactions"][number];
type Answer = NonNullable<ResponseInit<typeof AddPartitionsToTxn>["topics"]>;

export const addPartitionsToTxn = handler(AddPartitionsToTxn, async (broker: Broker, request, { header }) => {
  const answer = async (wanted: Wanted): Promise<Answer> => {
    const partitions = ungroup(wanted.topics);
    const errorOf = await addOrVerify(broker, wanted, partitions);
    return groupByTopic(partitions, (one) => ({
      index: one.partition,
      errorCode: fencedAs(errorOf(one), header.version >= 2),
    }));
  };
  if (header.version < 4) return { topics: await answer({ ...request, verifyOnly: false }) };
  const answers = request.transactions.map(async (each) => ({ ...each, topics: await answer(each) }));
  return { transactions: await Promise.all(answers) };
});

async function addOrVerify(
  { metadata, transactions }: Broker,
  wanted: Wanted,
  partitions: TopicPartition[],
): Promise<(partition: TopicPartition) => number> {
  const exists = ({ topic, partition }: TopicPartition): boolean => metadata.partition(topic, partition) !== undefined;
  if (!partitions.every(exists)) {
    return (one) => (exists(one) ? ErrorCode.OPERATION_NOT_ATTEMPTED : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION);
  }
  if (wanted.verifyOnly) return transactions.verify(wanted);
  const errorCode = await transactions.addPartitions(wanted, partitions);
  return () => errorCode;
}

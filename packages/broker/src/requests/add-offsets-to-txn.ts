import { AddOffsetsToTxn, OFFSETS_TOPIC, offsetsPartitionOf } from "@tidemark/protocol";
import { handler } from "../server/handler.ts";
import { fencedAs } from "../transactions/fenced-error.ts";

/** A group's commits are records, so its partition of __consumer_offsets joins the transaction like any other. */
export const addOffsetsToTxn = handler(AddOffsetsToTxn, async (broker, request, { header }) => {
  const count =
    broker.metadata.topics.get(OFFSETS_TOPIC)?.partitions.length ?? broker.config["offsets.topic.num.partitions"];
  const home = { topic: OFFSETS_TOPIC, partition: offsetsPartitionOf(request.groupId, count) };
  return { errorCode: fencedAs(await broker.transactions.addPartitions(request, [home]), header.version >= 2) };
});

import { ErrorCode, groupByTopic, TRANSACTION_TOPIC, ungroup, WriteTxnMarkers } from "@tidemark/protocol";
import type { Request, TopicPartition } from "@tidemark/protocol";
import type { BrokerWith } from "../server/broker-services.ts";
import { handler } from "../server/handler.ts";
import { writeMarker } from "../transactions/write-marker.ts";

type Broker = BrokerWith<"env" | "emit" | "writeQueue" | "replicas">;
type Wanted = Request<typeof WriteTxnMarkers>["markers"][number];

/** This request comes from a transaction coordinator, or from an operator who aborts a hanging transaction. */
export const writeTxnMarkers = handler(WriteTxnMarkers, async (broker: Broker, request) => {
  const markers = request.markers.map(async (marker) => {
    const writes = ungroup(marker.topics).map(async (one) => ({ ...one, errorCode: await write(broker, marker, one) }));
    const answers = await Promise.all(writes);
    const topics = groupByTopic(answers, ({ partition, errorCode }) => ({ index: partition, errorCode }));
    return { producerId: marker.producerId, topics };
  });
  return { markers: await Promise.all(markers) };
});

function write(broker: Broker, wanted: Wanted, { topic, partition }: TopicPartition): Promise<number> | number {
  const { producerId, producerEpoch, coordinatorEpoch, committed, transactionVersion } = wanted;
  const leader = broker.replicas.leaderOf(topic, partition);
  if (leader.kind === "refused") return leader.errorCode;
  // No transaction can have records there, so there is nothing to end.
  if (topic === TRANSACTION_TOPIC) return ErrorCode.NONE;
  const marker = { producerId, producerEpoch, coordinatorEpoch, type: committed ? "commit" : "abort" } as const;
  return writeMarker(broker, leader, marker, transactionVersion);
}

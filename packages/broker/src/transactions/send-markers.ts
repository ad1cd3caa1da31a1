import type { MetadataImage } from "@tidemark/metadata";
import { ErrorCode, groupByTopic, partitionName, WriteTxnMarkers } from "@tidemark/protocol";
import type { TopicPartition, TransactionMetadata } from "@tidemark/protocol";
import { background, Signal, type Environment } from "@tidemark/runtime";
import type { Peers } from "./peers.ts";

export const RETRY_MS = 100;

export interface MarkerContext {
  readonly env: Environment;
  readonly metadata: MetadataImage;
  readonly peers: Peers;
}

/**
 * Has a prepared transaction's marker written to each of its partitions, whoever leads them and however long it takes.
 * Resolves false if it gave up, because `isWanted` turned false or a partition has seen a later coordinator or producer
 * epoch.
 */
export async function sendMarkers(
  { env, metadata, peers }: MarkerContext,
  { producerId, producerEpoch, state, transactionVersion, partitions }: TransactionMetadata,
  coordinatorEpoch: number,
  isWanted: () => boolean,
): Promise<boolean> {
  const marker = { producerId, producerEpoch, coordinatorEpoch, transactionVersion };
  const unmarked = new Map(partitions.map((one) => [partitionName(one), one]));
  const busyLeaders = new Set<number>();
  const answered = new Signal(env.clock);
  let isFenced = false;

  const send = async (leader: number, led: TopicPartition[]): Promise<void> => {
    busyLeaders.add(leader);
    const topics = groupByTopic(led, ({ partition }) => partition);
    const markers = [{ ...marker, committed: state === "PrepareCommit", topics }];
    const response = await peers.ask(leader, WriteTxnMarkers, { markers });
    busyLeaders.delete(leader);
    for (const { name: topic, partitions: answers } of response?.markers[0]?.topics ?? []) {
      for (const { index: partition, errorCode } of answers) {
        if (errorCode === ErrorCode.NONE) unmarked.delete(partitionName({ topic, partition }));
        isFenced ||= errorCode === ErrorCode.INVALID_PRODUCER_EPOCH;
        isFenced ||= errorCode === ErrorCode.TRANSACTION_COORDINATOR_FENCED;
      }
    }
    answered.notify();
  };

  while (isWanted() && !isFenced) {
    const byLeader = new Map<number, TopicPartition[]>();
    for (const [name, one] of unmarked) {
      const leader = metadata.partition(one.topic, one.partition)?.leader;
      // A deleted topic needs no marker.
      if (leader === undefined) unmarked.delete(name);
      else if (!busyLeaders.has(leader)) byLeader.set(leader, [...(byLeader.get(leader) ?? []), one]);
    }
    for (const [leader, led] of byLeader) background(env, send(leader, led));
    if (await answered.until(() => unmarked.size === 0, RETRY_MS)) return true;
  }
  return false;
}

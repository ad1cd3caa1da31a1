// The consumer protocol names topics by their ids, so that a topic which is made again is a new one to its groups.
import { groupByTopic } from "@tidemark/protocol";

export interface TopicIdPartition {
  readonly topicId: string;
  readonly partition: number;
}

export interface HeldPartition extends TopicIdPartition {
  /** The member epoch in which the partition's owner was given it. */
  readonly since: number;
}

interface OfTopic {
  topicId: string;
  partitions: number[];
}

export const keyOf = ({ topicId, partition }: TopicIdPartition): string => `${topicId}/${partition}`;

/** Returns a function that tells whether a partition is one of `partitions`. */
export function isAmong(partitions: readonly TopicIdPartition[]): (partition: TopicIdPartition) => boolean {
  const keys = new Set(partitions.map(keyOf));
  return (partition) => keys.has(keyOf(partition));
}

export function without<P extends TopicIdPartition>(
  partitions: readonly P[],
  others: readonly TopicIdPartition[],
): P[] {
  const isOther = isAmong(others);
  return partitions.filter((partition) => !isOther(partition));
}

export const areSame = (some: readonly TopicIdPartition[], others: readonly TopicIdPartition[]): boolean =>
  some.length === others.length && some.every(isAmong(others));

/**
 * Requests and records group partitions by topic. This turns such groups into one list, and `nest` does the reverse.
 */
export const flatten = (topics: readonly (OfTopic & { epochs?: number[] | undefined })[]): HeldPartition[] =>
  topics.flatMap(({ topicId, partitions, epochs }) =>
    partitions.map((partition, index) => ({ topicId, partition, since: epochs?.[index] ?? 0 })),
  );

export function nest(
  partitions: readonly (TopicIdPartition & { since?: number })[],
): (OfTopic & { epochs: number[] })[] {
  const sorted = partitions.map((one) => ({ ...one, topic: one.topicId })).sort((a, b) => a.partition - b.partition);
  return groupByTopic(sorted, (one) => one).map(({ name: topicId, partitions: own }) => ({
    topicId,
    partitions: own.map(({ partition }) => partition),
    epochs: own.map(({ since = 0 }) => since),
  }));
}

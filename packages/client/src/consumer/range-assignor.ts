import type { TopicPartition } from "@tidemark/protocol";

/**
 * Kafka's "range" assignor. It splits each topic's partitions into consecutive ranges, one for each subscriber in
 * order. If they do not divide evenly, the first subscribers get one more.
 */
export function assignRanges(
  subscriptions: ReadonlyMap<string, ReadonlySet<string>>,
  partitionCounts: ReadonlyMap<string, number>,
): Map<string, TopicPartition[]> {
  const members = [...subscriptions.keys()];
  const assignments = new Map<string, TopicPartition[]>(members.map((member) => [member, []]));
  for (const [topic, count] of partitionCounts) {
    const subscribers = members.filter((member) => subscriptions.get(member)!.has(topic));
    let partition = 0;
    for (const [index, member] of subscribers.entries()) {
      const end = partition + Math.ceil((count - partition) / (subscribers.length - index));
      while (partition < end) assignments.get(member)!.push({ topic, partition: partition++ });
    }
  }
  return assignments;
}

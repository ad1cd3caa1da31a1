import type { TopicPartition } from "@tidemark/protocol";

/** Kafka's "range": each topic's partitions go in runs to its subscribers, in their order. The first ones get the extras. */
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

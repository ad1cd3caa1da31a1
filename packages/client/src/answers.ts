import type { TopicPartition } from "@tidemark/protocol";

/** Kafka's responses nest partitions under topics. This returns one flat list, in which each entry names its topic. */
export function byPartition<P extends { index: number }>(response: {
  topics: { name: string; partitions: P[] }[];
}): (P & TopicPartition)[] {
  const answers: (P & TopicPartition)[] = [];
  for (const { name, partitions } of response.topics) {
    for (const answer of partitions) answers.push({ topic: name, partition: answer.index, ...answer });
  }
  return answers;
}

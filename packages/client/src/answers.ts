import type { TopicPartition } from "@tidemark/protocol";

/** Undoes the nesting by topic of Kafka's responses. */
export function byPartition<P extends { index: number }>(response: {
  topics: { name: string; partitions: P[] }[];
}): (P & TopicPartition)[] {
  const answers: (P & TopicPartition)[] = [];
  for (const { name, partitions } of response.topics) {
    for (const answer of partitions) answers.push({ topic: name, partition: answer.index, ...answer });
  }
  return answers;
}

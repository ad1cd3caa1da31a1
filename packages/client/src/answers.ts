import type { TopicPartition } from "@tidemark/protocol";

/** Undoes the nesting by topic of Kafka's responses. */
export function byPartition<P extends { index: number }>(response: {
  topics: { name: string; partitions: P[] }[];
}): (P & TopicPartition)[] {
  return response.topics.flatMap(({ name, partitions }) =>
    partitions.map((answer) => ({ ...answer, topic: name, partition: answer.index })),
  );
}

// What members of a group tell each other, inside bytes that the coordinator only passes on.
import { ConsumerAssignment, ConsumerSubscription, groupByTopic, Reader, Writer } from "@tidemark/protocol";
import type { TopicPartition } from "@tidemark/protocol";

const LAYOUT = { version: 0, flexible: false };
const userData = Buffer.alloc(0);

export function encodeSubscription(topics: readonly string[]): Buffer[] {
  const writer = new Writer();
  ConsumerSubscription.write(writer, { topics, userData }, LAYOUT);
  return writer.finish();
}

export function decodeSubscription(bytes: Buffer): string[] {
  return ConsumerSubscription.read(new Reader(bytes), LAYOUT).topics;
}

export function encodeAssignment(partitions: readonly TopicPartition[]): Buffer[] {
  const writer = new Writer();
  ConsumerAssignment.write(writer, { topics: groupByTopic(partitions, (one) => one.partition), userData }, LAYOUT);
  return writer.finish();
}

export function decodeAssignment(bytes: Buffer): TopicPartition[] {
  if (bytes.length === 0) return [];
  const { topics } = ConsumerAssignment.read(new Reader(bytes), LAYOUT);
  return topics.flatMap(({ name, partitions }) => partitions.map((partition) => ({ topic: name, partition })));
}

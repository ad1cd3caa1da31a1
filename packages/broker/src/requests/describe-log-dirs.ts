import { DescribeLogDirs, ErrorCode, groupByTopic } from "@tidemark/protocol";
import { handler } from "../server/handler.ts";

/** kafka-reassign-partitions asks this before each move, to print the plan that would undo it. */
export const describeLogDirs = handler(DescribeLogDirs, ({ replicas, dir }, request) => {
  const asked = request.topics?.flatMap(({ name, partitions }) =>
    partitions.flatMap((index) => replicas.get(name, index) ?? []),
  );
  const sizes = [...new Set(asked ?? replicas.all())].map(({ id, log }) => ({ ...id, sizeBytes: log.files.sizeBytes }));
  const topics = groupByTopic(sizes, ({ partition, sizeBytes }) => ({ index: partition, sizeBytes }));
  return { results: [{ errorCode: ErrorCode.NONE, logDir: dir, topics }] };
});

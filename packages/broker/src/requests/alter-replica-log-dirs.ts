import { AlterReplicaLogDirs, ErrorCode } from "@tidemark/protocol";
import { handler } from "../server/handler.ts";

/**
 * A broker has one log folder, so nothing ever moves. The request is served because kafka-reassign-partitions names
 * that folder in its plan for undoing a reassignment.
 */
export const alterReplicaLogDirs = handler(AlterReplicaLogDirs, ({ replicas, dir }, { dirs }) => {
  const outcome = (path: string, topic: string, index: number): number => {
    if (path !== dir) return ErrorCode.LOG_DIR_NOT_FOUND;
    return replicas.get(topic, index) ? ErrorCode.NONE : ErrorCode.REPLICA_NOT_AVAILABLE;
  };
  return {
    topics: dirs.flatMap(({ path, topics }) =>
      topics.map(({ name, partitions }) => ({
        name,
        partitions: partitions.map((index) => ({ index, errorCode: outcome(path, name, index) })),
      })),
    ),
  };
});

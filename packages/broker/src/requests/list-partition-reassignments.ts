import { ErrorCode, groupByTopic, ListPartitionReassignments } from "@tidemark/protocol";
import { handler } from "../server/handler.ts";

export const listPartitionReassignments = handler(ListPartitionReassignments, ({ metadata }, { topics }) => {
  const asked =
    topics?.flatMap(({ name, partitions }) => partitions.flatMap((index) => metadata.partition(name, index) ?? [])) ??
    metadata.partitions();
  const moving = asked.filter(({ adding, removing }) => adding.length + removing.length > 0);
  return { errorCode: ErrorCode.NONE, topics: groupByTopic(moving, (state) => ({ ...state, index: state.partition })) };
});

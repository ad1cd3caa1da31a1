import { authorizedOperations, ConsumerGroupDescribe, ErrorCode, refusal } from "@tidemark/protocol";
import { preferredAssignor } from "../groups/consumer/assignors.ts";
import { nest, type TopicIdPartition } from "../groups/consumer/partitions.ts";
import { handler } from "../server/handler.ts";

export const consumerGroupDescribe = handler(ConsumerGroupDescribe, ({ groups, metadata, config }, request) => {
  const named = (partitions: readonly TopicIdPartition[]): { name: string; topicId: string; partitions: number[] }[] =>
    nest(partitions).flatMap((topic) => {
      const name = metadata.topicWithId(topic.topicId)?.name;
      return name === undefined ? [] : { ...topic, name };
    });
  return {
    groups: [...new Set(request.groups)].map((groupId) => {
      if (groupId === "") return { groupId, errorCode: ErrorCode.INVALID_GROUP_ID };
      const home = groups.partitionOf(groupId);
      if (home.kind === "refused") return { groupId, errorCode: home.errorCode };
      const found = home.group(groupId);
      // After this error an admin client tries DescribeGroups, which describes classic groups.
      if (found?.kind !== "consumer")
        return { groupId, ...refusal("GROUP_ID_NOT_FOUND", "There is no such consumer group.") };
      const group = found.committed;
      return {
        errorCode: ErrorCode.NONE,
        groupId,
        state: group.state,
        groupEpoch: group.epoch,
        assignmentEpoch: group.targetEpoch,
        assignor: preferredAssignor(group.members.values(), config["group.consumer.assignors"]),
        members: [...group.members].map(([memberId, member]) => {
          const { epoch: memberEpoch, assigned, revoking } = group.assignmentOf(memberId);
          const [assignment, target] = [
            { topics: named([...assigned, ...revoking]) },
            { topics: named(group.targetOf(memberId)) },
          ];
          return { ...member, memberId, memberEpoch, assignment, target };
        }),
        authorizedOperations: authorizedOperations("group", request.includeAuthorizedOperations),
      };
    }),
  };
});

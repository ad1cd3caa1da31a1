// Describes groups for the broker's HTTP API.
import { readAssignment } from "@tidemark/client";
import type { MemberView, MetadataImage, OffsetsPartitionView } from "@tidemark/metadata";
import type { Group, OffsetsPartition } from "./offsets-partition.ts";

function membersOf(group: Group, metadata: MetadataImage): MemberView[] {
  if (group.kind === "classic") {
    const isAssigned = group.state === "Stable" && group.protocolType === "consumer";
    return [...group.members.values()].map(({ id, details, assignment }) => ({
      memberId: id,
      clientId: details.clientId,
      assignment: isAssigned ? readAssignment(assignment) : [],
    }));
  }
  return [...group.committed.members].map(([memberId, { clientId }]) => {
    const { assigned, revoking } = group.committed.assignmentOf(memberId);
    const assignment = [...assigned, ...revoking].flatMap(({ topicId, partition }) => {
      const topic = metadata.topicWithId(topicId)?.name;
      return topic === undefined ? [] : { topic, partition };
    });
    return { memberId, clientId, assignment };
  });
}

export function offsetsPartitionView(home: OffsetsPartition, metadata: MetadataImage): OffsetsPartitionView {
  return {
    partition: home.leader.partition.id.partition,
    groups: home.groups().map((group) => ({
      id: group.id,
      protocol: group.kind,
      members: membersOf(group, metadata),
      commits: [...home.offsets(group.id).values()].map(({ topic, partition, offset }) => ({
        topic,
        partition,
        offset,
      })),
    })),
  };
}

import { DescribeGroups, ErrorCode } from "@tidemark/protocol";
import { NO_BYTES } from "../groups/member.ts";
import { handler } from "../server/handler.ts";

export const describeGroups = handler(DescribeGroups, ({ groups }, request) => ({
  groups: [...new Set(request.groups)].map((groupId) => {
    const home = groups.partitionOf(groupId);
    if (home.kind === "refused") return { errorCode: home.errorCode, groupId };
    const group = home.group(groupId);
    if (!group) return { errorCode: ErrorCode.NONE, groupId, state: "Dead" };
    const { state, protocolType, protocol } = group;
    // During a rebalance the old assignment no longer holds, and the new one is not known.
    const stable = state === "Stable";
    const members = [...group.members.values()].map((member) => ({
      ...member.membership,
      memberId: member.id,
      groupInstanceId: member.instanceId,
      metadata: stable ? member.metadataFor(protocol)! : NO_BYTES,
      assignment: stable ? member.assignment : NO_BYTES,
    }));
    return { errorCode: ErrorCode.NONE, groupId, state, protocolType, protocolName: stable ? protocol! : "", members };
  }),
}));

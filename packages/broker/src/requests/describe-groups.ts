import { authorizedOperations, DescribeGroups, OK, refusal } from "@tidemark/protocol";
import { NO_BYTES } from "../groups/classic/member.ts";
import { handler } from "../server/handler.ts";

export const describeGroups = handler(DescribeGroups, ({ groups }, request, { header }) => ({
  groups: [...new Set(request.groups)].map((groupId) => {
    const home = groups.partitionOf(groupId);
    if (home.kind === "refused") return { errorCode: home.errorCode, groupId };
    const group = home.group(groupId);
    const described = {
      ...OK,
      groupId,
      authorizedOperations: authorizedOperations("group", request.includeAuthorizedOperations),
    };
    // A group of the consumer protocol is described by ConsumerGroupDescribe.
    if (group?.kind !== "classic") {
      const outcome = header.version < 6 ? described : refusal("GROUP_ID_NOT_FOUND", "There is no such classic group.");
      return { ...outcome, groupId, state: "Dead" };
    }
    const { state, protocolType, protocol } = group;
    // During a rebalance the old assignment no longer holds, and the new one is not known.
    const stable = state === "Stable";
    const members = [...group.members.values()].map((member) => ({
      ...member.details,
      memberId: member.id,
      groupInstanceId: member.instanceId,
      metadata: stable ? member.metadataFor(protocol)! : NO_BYTES,
      assignment: stable ? member.assignment : NO_BYTES,
    }));
    return { ...described, state, protocolType, protocolName: stable ? protocol! : "", members };
  }),
}));

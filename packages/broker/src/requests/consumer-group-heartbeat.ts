import { ConsumerGroupHeartbeat, JOIN_EPOCH, refusal, STATIC_LEAVE_EPOCH } from "@tidemark/protocol";
import type { Request } from "@tidemark/protocol";
import { randomId } from "@tidemark/runtime";
import { handler } from "../server/handler.ts";
import { clientOf, refuseMixing } from "./join-group.ts";

export const consumerGroupHeartbeat = handler(ConsumerGroupHeartbeat, (broker, request, context) => {
  const { groupId, memberEpoch, assignor, topicRegex } = request;
  const problem = problemWith(request, context.header.version);
  if (problem) return refusal("INVALID_REQUEST", problem);
  const offered = broker.config["group.consumer.assignors"].split(",");
  if (assignor !== null && !offered.includes(assignor)) {
    return refusal("UNSUPPORTED_ASSIGNOR", `Set group.remote.assignor to ${offered.join(" or ")}, or leave it out.`);
  }
  const home = broker.groups.partitionOf(groupId);
  if (home.kind === "refused") return { errorCode: home.errorCode };
  const patternProblem = topicRegex && broker.groups.subscriptions.problemWith(topicRegex);
  if (patternProblem) return refusal("INVALID_REGULAR_EXPRESSION", patternProblem);

  const isJoin = memberEpoch === JOIN_EPOCH;
  const group = isJoin ? home.consumerGroupToJoin(groupId) : home.group(groupId);
  if (group?.kind !== "consumer") {
    return refusal("GROUP_ID_NOT_FOUND", isJoin ? refuseMixing(broker, context) : "There is no such consumer group.");
  }
  return group.heartbeat({
    ...request,
    ...clientOf(context),
    memberId: request.memberId || randomId(broker.env.random),
  });
});

function problemWith(request: Request<typeof ConsumerGroupHeartbeat>, version: number): string | undefined {
  const { groupId, memberId, memberEpoch, instanceId, rackId } = request;
  // In version 0, a member that joins without an id is given one.
  const ids = { groupId, instanceId, rackId, ...((version > 0 || memberEpoch !== JOIN_EPOCH) && { memberId }) };
  const blank = Object.entries(ids).find(([, id]) => id?.trim() === "");
  if (blank) return `The ${blank[0]} is empty.`;
  if (memberEpoch < STATIC_LEAVE_EPOCH) return `No member has the epoch ${memberEpoch}.`;
  if (memberEpoch === STATIC_LEAVE_EPOCH && instanceId === null) return "Only a static member can leave for a while.";
  if (memberEpoch !== JOIN_EPOCH) return undefined;
  if (request.rebalanceTimeoutMs === -1) return "A member that joins must give its rebalance time-out.";
  if (request.owned?.length !== 0) return "A member that joins must say that it owns no partitions.";
  return (request.topics ?? request.topicRegex) === null ? "A member that joins must subscribe." : undefined;
}

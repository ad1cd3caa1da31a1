import { MIXED_GROUPS } from "@tidemark/metadata";
import { ErrorCode, JoinGroup } from "@tidemark/protocol";
import { refuseFeature } from "../refuse-feature.ts";
import { refused } from "../refused.ts";
import type { BrokerWith } from "../server/broker-services.ts";
import { handler, type RequestContext } from "../server/handler.ts";

export const joinGroup = handler(JoinGroup, (broker, request, context) => {
  const [{ groups, config }, { header }] = [broker, context];
  const { groupId, memberId, sessionTimeoutMs } = request;
  const home = groupId === "" ? refused(ErrorCode.INVALID_GROUP_ID) : groups.partitionOf(groupId);
  if (home.kind === "refused") return { errorCode: home.errorCode, memberId };
  if (
    sessionTimeoutMs < config["group.min.session.timeout.ms"] ||
    sessionTimeoutMs > config["group.max.session.timeout.ms"]
  ) {
    return { errorCode: ErrorCode.INVALID_SESSION_TIMEOUT, memberId };
  }
  const known = home.group(groupId);
  if (known?.kind === "consumer" && !known.isEmpty) {
    refuseMixing(broker, context);
    return { errorCode: ErrorCode.INCONSISTENT_GROUP_PROTOCOL, memberId };
  }
  const group = memberId === "" ? home.classicGroupToJoin(groupId) : known;
  if (group?.kind !== "classic") return { errorCode: ErrorCode.UNKNOWN_MEMBER_ID, memberId };
  return group.join({
    ...request,
    // The bytes are copied, or each member would keep the whole network buffer that its request came in.
    protocols: request.protocols.map(({ name, metadata }) => ({ name, metadata: Buffer.from(metadata) })),
    ...clientOf(context),
    rebalanceTimeoutMs: header.version === 0 ? sessionTimeoutMs : request.rebalanceTimeoutMs,
    requireKnownMemberId: header.version >= 4,
    canSkipAssignment: header.version >= 9,
  });
});

export const clientOf = ({ header, connection }: RequestContext): { clientId: string; clientHost: string } => ({
  clientId: header.clientId ?? "",
  clientHost: connection.peerHost ? `/${connection.peerHost}` : "",
});

/**
 * A group cannot have members of both protocols. The callers answer with the error codes of a Kafka that has
 * `group.consumer.migration.policy=disabled`.
 */
export const refuseMixing = (broker: BrokerWith<"emit">, context: RequestContext): string =>
  refuseFeature(broker, context, MIXED_GROUPS) +
  " Stop all members of the group, and then change their group.protocol.";

import { ErrorCode, JoinGroup } from "@tidemark/protocol";
import { refused } from "../refused.ts";
import { handler } from "../server/handler.ts";

export const joinGroup = handler(JoinGroup, ({ groups, config }, request, { header, connection }) => {
  const { groupId, memberId, sessionTimeoutMs } = request;
  const home = groupId === "" ? refused(ErrorCode.INVALID_GROUP_ID) : groups.partitionOf(groupId);
  if (home.kind === "refused") return { errorCode: home.errorCode, memberId };
  if (
    sessionTimeoutMs < config["group.min.session.timeout.ms"] ||
    sessionTimeoutMs > config["group.max.session.timeout.ms"]
  ) {
    return { errorCode: ErrorCode.INVALID_SESSION_TIMEOUT, memberId };
  }
  const group = memberId === "" ? home.groupOrNew(groupId) : home.group(groupId);
  if (!group) return { errorCode: ErrorCode.UNKNOWN_MEMBER_ID, memberId };
  return group.join({
    ...request,
    // Copied, or each member would keep the whole network buffer that its request came in.
    protocols: request.protocols.map(({ name, metadata }) => ({ name, metadata: Buffer.from(metadata) })),
    clientId: header.clientId ?? "",
    clientHost: connection.peerHost ? `/${connection.peerHost}` : "",
    rebalanceTimeoutMs: header.version === 0 ? sessionTimeoutMs : request.rebalanceTimeoutMs,
    requireKnownMemberId: header.version >= 4,
    canSkipAssignment: header.version >= 9,
  });
});
